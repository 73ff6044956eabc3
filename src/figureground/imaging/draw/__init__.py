"""Ten kinds of object and ten kinds of scene, drawn from seeds at any size."""

from figureground.imaging.draw.catalogue import USUAL_SCENES, draw_objects, draw_scenes

__all__ = ["USUAL_SCENES", "draw_objects", "draw_scenes"]
