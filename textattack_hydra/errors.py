"""The errors that users are meant to read."""


class HydraError(Exception):
    """Base of the errors whose message is all that a user needs."""


class SetupError(HydraError, ValueError):
    """A file, option or model cannot be used as given."""


class VictimError(HydraError, RuntimeError):
    """The model gave no usable answer to one call. A run records the row as an error and goes on."""


class RunHalted(HydraError, RuntimeError):
    """No further row can be attacked for now. Finished rows are kept, and the run can be resumed."""


class FewSubstitutesWarning(UserWarning):
    """So few words can be edited that a failed attack is no sign of a robust model."""
