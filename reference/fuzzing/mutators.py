"""Each takes a `random.Random` and something valid, and gives it back with a mistake or two."""

import copy
import math
import re
import xml.etree.ElementTree as ET

import numpy as np

NUMBERS = [0, -0.0, 1, -1, 2, 0.5, 1e-3, 1e3, 1e-9, 1e9, 1e-30, 1e-200, 5e-324, 1e15, -1e15, 1e308]
NUMBERS += [math.inf, -math.inf, math.nan, 2**31, 2**63, 10**400]
TEXTS = [
    "",
    " ",
    "/",
    "a/",
    "a/b/c",
    ".",
    "world",
    "ground",
    "1",
    "0,5",
    "würfel",
    "球",
    "a b",
    "%s",
]
TEXTS += ["{0}", "[/b]", "$\\x$", "<b>", "a\nb", "\0", "\ud800", "x" * 300, "package://", "file://"]
ODDITIES = [None, True, [], {}, [[]], [None], [1, 2], {"a": 1}, {1: 2}, [[1, 2, 3]] * 3, b"a"]
_SIGNS = [*"[]{}:,-&*!|>'\"#%<>/=$\t\n\r\0", "!!int ", "!!set ", "<<: ", "2020-13-45", "\\U9999999"]
_NUMBER = re.compile(rb"-?\d+\.?\d*(?:e-?\d+)?")


def number(rng, near=1.0):
    """One at an edge, or of a wrong size."""
    if rng.random() < 0.6 or not abs(near) < 1e300:
        return rng.choice(NUMBERS)
    return (near or 1) * rng.choice([1, 1, -1]) * 10.0 ** rng.randint(-6, 6)


def real(rng):
    return value if abs(value := number(rng)) != 10**400 else 0.1


def tree(rng, root, donors=()):
    """Of dictionaries and lists. Parts are changed, dropped, renamed, or taken from elsewhere."""
    root = copy.deepcopy(root)
    for _ in range(rng.choice([1, 1, 2, 3])):
        places = list(_places(root))
        if not places:
            break
        holder, key = rng.choice(places)
        source, name = rng.choice([*places, *(p for donor in donors for p in _places(donor))])
        match rng.randrange(10):
            case 0:
                del holder[key]
            case 1:
                holder[key] = copy.deepcopy(rng.choice([source[name], *ODDITIES]))
            case 2 if isinstance(holder, dict):
                holder[rng.choice([name, *TEXTS])] = holder.pop(key)
            case 3 if isinstance(holder, dict):
                holder[name] = copy.deepcopy(source[name])
            case _:
                holder[key] = _alike(rng, holder[key], [h[k] for h, k in places])
    return root


def _alike(rng, value, others):
    if isinstance(value, bool):
        return not value
    if isinstance(value, int | float):
        return number(rng, value)
    if isinstance(value, str):
        return rng.choice(rng.choice([TEXTS, [each for each in others if isinstance(each, str)]]))
    if isinstance(value, list) and all(isinstance(item, int | float) for item in value):
        return [number(rng)] * len(value)
    return copy.deepcopy(rng.choice([value, value, *ODDITIES]))


def _places(part):
    for key in list(part) if isinstance(part, dict) else range(len(part)):
        yield part, key
        if isinstance(part[key], dict | list):
            yield from _places(part[key])


def content(rng, data):
    """Of any file."""
    for _ in range(rng.choice([1, 1, 2])):
        at, lines = rng.randrange(len(data) + 1), data.splitlines(keepends=True)
        match rng.randrange(8):
            case 0:
                data = data[:at]
            case 1:
                data = data[:at] + rng.randbytes(4) + data[at + 4 :]
            case 2:
                data = data[:at] + rng.choice(_SIGNS).encode() + data[at:]
            case 3:
                data = data[:at] + data[at + rng.randint(1, 60) :]
            case 4 if lines:
                lines[rng.randrange(len(lines))] = rng.choice([b"", b"\n", rng.choice(lines)])
                data = b"".join(lines)
            case _ if found := list(_NUMBER.finditer(data)):
                start, end = rng.choice(found).span()
                data = data[:start] + str(number(rng)).encode() + data[end:]
    return data


def markup(rng, data):
    """Of XML, which stays well formed."""
    root = ET.fromstring(data)
    for _ in range(rng.choice([1, 1, 2, 3])):
        parent, element = rng.choice([(p, child) for p in root.iter() for child in p])
        match rng.randrange(8):
            case 0 if len(root) > 1:
                parent.remove(element)
            case 1:
                rng.choice(list(root.iter())).append(copy.deepcopy(element))
            case 2 if element.attrib:
                del element.attrib[rng.choice(list(element.attrib))]
            case _ if element.attrib:
                key = rng.choice(list(element.attrib))
                others = [each.get(key) for each in root.iter() if key in each.attrib]
                element.set(key, _words(rng, element.get(key), others))
            case _:
                element.text = _words(rng, element.text or "", [""])
    return ET.tostring(root)


def _words(rng, text, others):
    if not _NUMBER.match(text.encode(errors="replace")):
        return rng.choice(rng.choice([TEXTS, others]))
    words, new = text.split(), str(number(rng))
    words[rng.randrange(len(words))] = new
    return " ".join(rng.choice([words, [new] * len(words)]))


def arrays(rng, fields):
    """Of an archive."""
    fields = dict(fields)
    for name in rng.sample(sorted(fields), rng.choice([1, 1, 2])):
        array = np.array(fields[name])
        flat = array.reshape(-1)
        match rng.randrange(12):
            case 0:
                del fields[name]
                continue
            case 1:
                array = rng.choice([flat[:-1], flat[:0], array[None], array.T, np.tile(flat, 2)])
            case 2 if array.dtype.kind in "iufb":
                array = array.astype(rng.choice(["f4", "i4", "u8", ">f8", "?", "c16", "U3", "f8"]))
            case 3:
                array = fields.get(rng.choice(sorted(fields)))
            case _ if flat.size:
                _change(rng, flat)
        fields[name] = array
    return fields


def _change(rng, flat):
    if flat.dtype.names:
        flat = flat[rng.choice(flat.dtype.names)]
    here, there = (rng.randrange(len(flat)) for _ in range(2))
    where = rng.choice([here, here, 0, -1, slice(None)])
    if flat.dtype.kind == "f":
        flat[where] = real(rng)
    elif flat.dtype.kind == "i":
        edges = [-1, 0, flat.max(initial=0) + 1, np.iinfo(flat.dtype).max]
        flat[where] = rng.choice([flat[here] + 1, flat[here] - 1, flat[there], *edges])
    elif flat.dtype.kind == "U":
        flat[where] = content(rng, str(flat[here]).encode()).decode(errors="replace")
    else:
        flat[where] = flat[there]
