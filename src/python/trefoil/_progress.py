"""The progress bar of a long call."""

from tqdm import tqdm


class Bar:
    """Draws on standard error if that is a terminal, and leaves nothing behind."""

    def __init__(self, name: str) -> None:
        self._bar = tqdm(desc=name, total=1, disable=None, leave=False, bar_format="{desc}: {elapsed}{postfix}")

    def show(self, status: str, done: float | None) -> None:
        """`done` goes from 0 to 1. Without it, the bar stays where it is."""
        if self._bar.disable:
            return
        if done is not None:
            self._bar.n = min(max(0.0, done), 1.0)
            self._bar.bar_format = "{l_bar}{bar}| {elapsed}{postfix}"
        self._bar.set_postfix_str(status)

    def close(self) -> None:
        self._bar.close()
