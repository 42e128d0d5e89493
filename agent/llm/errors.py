class ModelFailed(Exception):
    """There is no answer from the model, so the ticket goes on without one."""


class Busy(ModelFailed):
    """Throttled or overloaded: worth one more try."""


class Down(ModelFailed):
    """Unreachable, silent, unpaid or misconfigured: leave this endpoint alone for a while."""


class Filtered(ModelFailed):
    """The provider refuses this content. It is not sent anywhere again."""


class BadRequest(ModelFailed):
    """The provider refuses the form of this request."""


class StepLimit(Exception):
    """The model has had all the calls that one message allows."""
