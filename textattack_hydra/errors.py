"""The errors that users are meant to read."""


class HydraError(Exception):
    """Base of the errors whose message is all that a user needs."""


class SetupError(HydraError, ValueError):
    """A file, option or model cannot be used as given."""


class VictimError(HydraError, RuntimeError):
    """The model gave no usable answer about a text.

    The message goes into the run's files. The model's own words, which may hold a secret, are the `detail`.
    """

    def __init__(self, message: str, detail: str = "", advice: str = "") -> None:
        super().__init__(message)
        self.detail = detail
        self.advice = advice  # given if it would be a mistake in the set-up, were it about an unedited row

    @property
    def explained(self) -> str:
        return f"{self} {self.detail:.300}".strip()


class RunHalted(HydraError, RuntimeError):
    """No further row can be attacked for now. Finished rows are kept, and the run can be resumed."""


class FewSubstitutesWarning(UserWarning):
    """So few words can be edited that a failed attack is no sign of a robust model."""
