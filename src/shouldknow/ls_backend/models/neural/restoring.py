"""From a folder that `train` wrote to its network."""

from pathlib import Path

from shouldknow.ls_backend.models.card import Architecture, Card
from shouldknow.ls_backend.models.neural.lei import LeiNetwork
from shouldknow.ls_backend.models.neural.marker_network import MarkerNetwork
from shouldknow.ls_backend.models.neural.network import Network
from shouldknow.ls_backend.models.neural.pa_lstm import PositionAwareLstm


def restore(folder: Path, card: Card, *, allow_remote_code: bool) -> Network:
    """Return the network that `card` describes, still without its weights."""
    if card.architecture is Architecture.PA_LSTM:
        return PositionAwareLstm.restore(folder, card)
    if card.architecture is Architecture.LEI:
        return LeiNetwork.restore(folder, card)
    return MarkerNetwork.restore(folder, card, allow_remote_code=allow_remote_code)
