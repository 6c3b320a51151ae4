"""Any part's state as named arrays, read from its attributes and so never out of date."""

import json
from typing import Any

import numpy as np

from bench.compiled import Part, attributes_of

State = dict[str, np.ndarray]


def state_of(holders: dict[str, Any]) -> State:
    """Anything that is not a part, a number, an array or a generator has `state` and `restore`."""
    state = {}
    for name, value in holders.items():
        if isinstance(value, np.random.Generator):
            state[name] = np.array(json.dumps(value.bit_generator.state))
        elif isinstance(value, np.ndarray | int | float):
            state[name] = np.asarray(value)
        else:
            inner = state_of(attributes_of(value)) if isinstance(value, Part) else value.state()
            state |= {f"{name}.{key}": array for key, array in inner.items()}
    return state


def restore(owner: Any, holders: dict[str, Any], state: State) -> None:
    """Put `state` back into the attributes `holders` of `owner`, in place."""
    for name, value in holders.items():
        if isinstance(value, np.random.Generator):
            value.bit_generator.state = json.loads(state[name].item())
        elif isinstance(value, np.ndarray):
            value[...] = state[name]
        elif isinstance(value, int | float):
            setattr(owner, name, state[name].item())
        elif isinstance(value, Part):
            restore(value, attributes_of(value), under(name, state))
        else:
            value.restore(under(name, state))


def under(name: str, state: State) -> State:
    prefix = f"{name}."
    return {key.removeprefix(prefix): state[key] for key in state if key.startswith(prefix)}
