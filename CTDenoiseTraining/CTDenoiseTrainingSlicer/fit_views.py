"""The ways to look at a fit: before on the left and after on the right. Slicer's own blending does them all."""

from CTDenoiseSlicer import views
from CTDenoiseSlicer.views import Layers
from CTDenoiseSlicer.volumes import Node
from CTDenoiseTrainingSlicer.fit import Fit

FADE, FLICKER, CHECKERBOARD, COLOURS, DIFFERENCE, SSIM, JACOBIAN = range(7)
LEGENDS = (
    "Left: before, with only the table's move taken out. Right: after.",
    "Left: before. Right: after. Whatever jumps does not fit.",
    "Left: before. Right: after. Edges should run on across the squares.",
    "Left: before. Right: after. Normal dose is magenta and low dose green; grey fits.",
    "Left: before. Right: after. Mid-grey is no difference.",
    "Left: local SSIM, from 0 (red) through green to 1 (violet). Right: the registered scan.",
    "Left: change of volume, from 0 (red: folded) through 1 (green) to 2 (violet). Right: the registered scan.",
)
_MAPS = {SSIM: ("ssim", (0, 1)), JACOBIAN: ("jacobian", (0, 2))}
_MAP_OPACITY = 0.35
# Half of one scan and half of the other's negative is their signed difference.
_COLOURS = {COLOURS: ("Magenta", "Green"), DIFFERENCE: ("Grey", "InvertedGrey")}


def show_fit(fit: Fit, mode: int, *, fade: float) -> None:
    normal, moving = (
        fit.nodes["normal"],
        [fit.nodes[name + " squares" * (mode == CHECKERBOARD)] for name in ("before", "after")],
    )
    set_colours(fit.nodes, mode)
    if mode in _MAPS:
        name, window = _MAPS[mode]
        views.set_window([fit.nodes[name]], window)
        fit.nodes[name].GetDisplayNode().SetAndObserveColorNodeID("vtkMRMLColorTableNodeRainbow")
        views.show_side_by_side(Layers(normal, fit.nodes[name]), Layers(moving[1]), opacity=_MAP_OPACITY)
    else:
        opacity = {FADE: fade, DIFFERENCE: 0.5}.get(mode, 1.0)
        views.show_side_by_side(
            Layers(normal, moving[0]), Layers(normal, moving[1]), opacity=opacity, added=mode == COLOURS
        )


def set_colours(nodes: dict[str, Node], mode: int) -> None:
    fixed, moving = _COLOURS.get(mode, ("Grey", "Grey"))
    for name, colours in (("normal", fixed), ("before", moving), ("after", moving)):
        if display := nodes[name].GetDisplayNode():
            display.SetAndObserveColorNodeID(f"vtkMRMLColorTableNode{colours}")


def scan_nodes(fit: Fit) -> list[Node]:
    """Those that share one window."""
    return [fit.nodes[name] for name in ("normal", "low", "before", "after", "before squares", "after squares")]
