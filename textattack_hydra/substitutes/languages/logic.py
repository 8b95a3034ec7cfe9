"""Negations and numbers, which carry a sentence's logic."""

from contextlib import suppress
from functools import cache

import regex

from textattack_hydra.substitutes.english import function_words

# Its keys are the languages that get typos: wordfreq has a list of words for each.
NEGATIONS = {
    "en": " ".join(function_words.NEGATIONS),
    "ar": "لا لم لن ليس ليست لست ما غير بدون دون أبدا ابدا ولا ولم ولن مش",
    "bg": "не нито никога нищо никой никъде без няма нямам нямаше",
    "bn": "না নয় নেই নি নাই কখনো ছাড়া",
    "ca": "no ni mai res cap ningú enlloc sense tampoc gens pas",
    "cs": "ne ani nikdy nic nikdo nikde bez není nejsem nejsou nebyl nemám nemá nemohu "
    "nemůžu žádný žádná žádné",
    "da": "ikke nej aldrig ingen intet ingenting uden hverken næppe",
    "de": "nicht nichts nein nie niemals niemand nirgends nirgendwo kein keine keinen keinem keiner keines "
    "keineswegs ohne weder kaum",
    "el": "δεν δε μη μην όχι ποτέ τίποτα κανείς κανένας καμία κανένα πουθενά χωρίς ούτε καθόλου",
    "es": "no ni nunca jamás jamas nada nadie ningún ningun ninguno ninguna ningunos ningunas "
    "sin tampoco apenas",
    "fa": "نه نیست نیستم نبود ندارد ندارم هرگز هیچ بدون نمی",
    "fi": "ei en et emme ette eivät eikä älä koskaan mitään kukaan ilman",
    "fil": "hindi di wala walang huwag ayaw",
    "fr": "ne pas non jamais rien personne aucun aucune nul nulle ni sans guère plus",
    "he": "לא אין אל בלי ללא אף אינו אינה איני שלא ולא מעולם לעולם",
    "hi": "नहीं नही न ना मत बिना",
    "hu": "nem ne sem soha sosem semmi senki sehol nincs nincsen nélkül",
    "id": "tidak tak bukan belum jangan tanpa nggak gak enggak tiada",
    "is": "ekki nei aldrei enginn engin ekkert án hvorki",
    "it": "non no mai niente nulla nessuno nessuna nessun senza né neanche nemmeno neppure mica",
    "lt": "ne nė nei nėra niekada niekas nieko niekur be",
    "lv": "ne nē nav nekad nekas neko neviens nekur bez",
    "mk": "не ниту никогаш ништо никој никаде без нема",
    "ms": "tidak tak bukan belum jangan tanpa tiada",
    "nb": "ikke ikkje nei aldri ingen intet ingenting uten verken hverken neppe",
    "nl": "niet niets niks nee nooit geen niemand nergens zonder noch nauwelijks",
    "pl": "nie ani nigdy nic nikt nigdzie bez żaden żadna żadne żadnego żadnych niczego nikogo",
    "pt": "não nao nem nunca jamais nada ninguém ninguem nenhum nenhuma sem tampouco",
    "ro": "nu nici niciodată nimic nimeni nicăieri niciun nicio fără deloc",
    "ru": "не нет ни никогда ничего ничто никто нигде никак никакой никаких нельзя без",
    "sh": "ne ni nije nisam nisu nema nemam neće neću nikad nikada ništa niko nitko nigde nigdje bez",
    "sk": "nie ani nikdy nič nikto nikde bez nemám nemá nebol nemôžem žiadny žiadna žiadne",
    "sl": "ne ni nisem niso nima nimam nikoli nič nihče nikjer brez noben",
    "sv": "inte ej nej icke aldrig ingen inget inga ingenting utan varken knappast",
    "ta": "இல்லை அல்ல வேண்டாம் முடியாது கிடையாது இல்லாமல்",
    "tr": "değil değildi değilim yok yoktu hayır hiç hiçbir asla olmadan",
    "uk": "не ні ніколи нічого ніхто ніде ніяк немає нема без жоден жодного",
    "ur": "نہیں نہ مت بغیر",
    "vi": "không chưa chẳng chả đừng",
}
_NUMBERS = (*range(101), *range(200, 1001, 100), 10**6, 2 * 10**6, 10**9)
_ORDINALS = range(1, 13)


@cache
def negations(language: str) -> frozenset[str]:
    return frozenset(NEGATIONS[language].split())


@cache
def logic_words(language: str) -> frozenset[str]:
    if language == "en":
        return function_words.NEGATIONS | function_words.NUMBERS
    from num2words import CONVERTER_CLASSES, num2words

    code, spelt = {"nb": "no", "sh": "sr", "ms": "id"}.get(language, language), []
    if code in CONVERTER_CLASSES:
        spelt = [num2words(number, lang=code) for number in _NUMBERS]
        with suppress(NotImplementedError):
            spelt += [num2words(number, lang=code, to="ordinal") for number in _ORDINALS]
    return frozenset(regex.findall(r"[\p{L}\p{M}]+", " ".join([NEGATIONS[language], *spelt]).lower()))
