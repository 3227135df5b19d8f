"""How large input may be. Each limit is far above real use, and docs/limits.md lists them."""

from typing import NamedTuple

from contactsim.errors import SceneError

MB = 10**6


class Limit(NamedTuple):
    most: int
    what: str

    def check(self, count: float) -> None:
        if count > self.most:
            raise SceneError(f"{count:,.0f} {self.what} are more than the limit of {self.most:,}")


ARRAY_BYTES = Limit(1000 * MB, "bytes of arrays")
