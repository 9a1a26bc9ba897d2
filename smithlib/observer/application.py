"""A full-screen application that gives the terminal back as it was, however it ends."""

import asyncio
import signal
from collections.abc import Callable

from prompt_toolkit.application import Application
from prompt_toolkit.key_binding import KeyBindings
from prompt_toolkit.layout import Layout

INTERRUPTED = 128 + signal.SIGINT
_FATAL_SIGNALS = (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGTERM)

OnFailure = Callable[[Exception], None]


class FullScreen(Application[int]):
    def __init__(self, layout: Layout, bindings: KeyBindings) -> None:
        bindings.add("c-l")(lambda _: self.renderer.clear())
        bindings.add("c-z")(lambda _: self.suspend_to_background())
        super().__init__(
            layout,
            include_default_pygments_style=False,
            key_bindings=bindings,
            full_screen=True,
            mouse_support=True,
            enable_page_navigation_bindings=False,
            terminal_size_polling_interval=None,
        )
        self.ttimeoutlen = 0.05

    def show(self, start: Callable[[Callable[[], None], OnFailure], None]) -> int:
        """Runs until `quit`, and returns its status. `start` is told how other threads redraw the screen, and fail."""

        def prepare() -> None:
            loop = asyncio.get_running_loop()
            for number in _FATAL_SIGNALS:
                loop.add_signal_handler(number, self.quit, 128 + number)
            loop.set_exception_handler(lambda _, context: self._fail(context.get("exception")))

            def fail_from_thread(error: Exception) -> None:
                loop.call_soon_threadsafe(self._fail, error)

            loop.call_soon(start, self.invalidate, fail_from_thread)

        try:
            return self.run(prepare, set_exception_handler=False, handle_sigint=False)
        except EOFError:  # the terminal is gone
            return 128 + signal.SIGHUP

    def _fail(self, error: BaseException | None) -> None:
        if error and self.is_running and not self.is_done:
            self.exit(exception=error)

    def quit(self, status: int) -> None:
        if self.is_running and not self.is_done:
            self.exit(result=status)
