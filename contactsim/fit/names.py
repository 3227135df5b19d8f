"""Matches the names in a user's data with those of a scene's signals."""

from collections.abc import Collection, Mapping

from contactsim.errors import SceneError, UnknownNameError
from contactsim.runtime.signals import owner_of


class Names:
    """`renames` gives the scene's name for a column or topic. A minus before it turns its sign."""

    def __init__(
        self, known: Collection[str], renames: Mapping[str, str], titles: Collection[str]
    ) -> None:
        self._known, self._renames, self._used = known, renames, set[str]()
        self._titles, owners = titles, {title.partition(".")[0] for title in titles}
        self._owners = {  # a topic goes by its whole name, if its namespace has another like it
            topic: topic.strip("/") if topic.strip("/") in owners else owner_of(topic)
            for topic in renames
            if topic.startswith("/")
        }
        choices = {*known, *(name.partition(".")[0] for name in known), "time"}
        for wanted in renames.values():
            if wanted.removeprefix("-") not in choices:
                raise UnknownNameError("signal", wanted.removeprefix("-"), sorted(choices))

    def find(self, title: str) -> tuple[str, float] | None:
        """The scene's name and a sign. Either side may lack the other's namespace."""
        owner, dot, rest = title.partition(".")
        for stated, wanted in self._renames.items():
            whole = stated.casefold() == title.casefold()
            if whole or owner == self._owners.get(stated):
                self._used.add(stated)
                name = wanted.removeprefix("-") + ("" if whole else dot + rest)
                sign = -1.0 if wanted.startswith("-") else 1.0
                return (name, sign) if name in (*self._known, "time") else None
        if title in self._known:
            return title, 1.0
        if title.casefold() in ("t", "time") and "time" not in self._renames.values():
            return "time", 1.0
        near = [k for k in self._known if k.endswith(f"/{title}") or title.endswith(f"/{k}")]
        near = [k for k in near if title.endswith(k)] or [k for k in near if "contacts/" not in k]
        if len(near) > 1 and not title.endswith(near[0]):
            raise SceneError(f"{title} could be {' or '.join(near)}; say which with --map")
        return (max(near, key=len), 1.0) if near else None

    def check_used(self) -> None:
        """Raise a `SceneError` if something was renamed that is not among the titles."""
        for stated in self._renames.keys() - self._used:
            raise UnknownNameError("column or topic", stated, self._titles)
