"""English words that are never replaced, because they carry the grammar or the logic of a sentence."""

_NEGATIONS = """
    no not never none nothing nobody nowhere neither nor without cannot hardly scarcely barely rarely seldom
    nt dont doesnt didnt isnt arent wasnt werent cant couldnt wont wouldnt shouldnt hasnt havent hadnt aint
"""

_NUMBERS = """
    zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
    seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety hundred thousand
    million billion trillion dozen ones tens hundreds thousands millions billions dozens half once twice
    first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth twentieth
"""

# What is left of a contraction in tokenised text, such as "ca n't" and "don ' t".
_FRAGMENTS = """
    ca wo ai sha gon wan na ta re ve ll em don doesn didn isn aren wasn weren couldn wouldn shouldn hasn
    haven hadn mustn needn ain
"""

_STOP_WORDS = """
    an the this that these those some any each every either both all few fewer many much more most less
    least several such other others another own same enough
    me my mine myself we us our ours ourselves you your yours yourself yourselves he him his himself she her
    hers herself it its itself they them their theirs themselves someone somebody something anyone anybody
    anything everyone everybody everything who whom whose which what whoever whatever whichever
    am is are was were be been being have has had having do does did doing done
    can could may might must shall should will would ought
    about above across after against along among around as at before behind below beneath beside besides
    between beyond by despite down during except for from in inside into near of off on onto out outside
    over per since than through throughout till to toward towards under unlike until up upon versus via vs
    with within away back
    and but or so yet because although though if unless whether while whereas when whenever where wherever
    why how however then there here now again also too very only just even ever else etc
    mr mrs ms dr
"""

NEGATIONS = frozenset(_NEGATIONS.split())
NUMBERS = frozenset(_NUMBERS.split())
FUNCTION_WORDS = NEGATIONS | NUMBERS | frozenset((_FRAGMENTS + _STOP_WORDS).split())
