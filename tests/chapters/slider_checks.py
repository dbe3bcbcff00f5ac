"""Move the sliders of an executed chapter. These functions run in its kernel, after its last cell.

An exception in a callback propagates here, whereas the kernel only logs one from a browser.
"""

import gc

import ipywidgets


def find_sliders():
    """Yield each slider that `explore` displayed, with its image widget."""
    for box in [item for item in gc.get_objects() if type(item) is ipywidgets.VBox]:
        *sliders, image = box.children
        for slider in sliders:
            yield slider, image


def move_to_limits():
    for slider, _image in find_sliders():
        slider.index = 0
        slider.index = len(slider.options) - 1


def move_to_every_value():
    for slider, _image in find_sliders():
        initial_index = slider.index
        for index in [*range(len(slider.options)), initial_index]:
            slider.index = index


def check_images_change():
    sliders = list(find_sliders())
    assert sliders, "the chapter displayed no slider"
    for slider, image in sliders:
        initial_index = slider.index
        initial_image = bytes(image.value)
        for index in reversed(range(len(slider.options))):
            slider.index = index
            if bytes(image.value) != initial_image:
                break
        else:
            raise AssertionError(f"slider {slider.description!r} does not change the image")
        slider.index = initial_index
        assert bytes(image.value) == initial_image, (
            f"slider {slider.description!r} does not restore the initial image: "
            "draw is unseeded, or reads a variable that a later cell changes"
        )
