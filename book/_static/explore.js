// Shows the precomputed frame that the sliders of a `narxlib.widgets.explore` figure point at.
document.addEventListener("input", (event) => {
  const figure = event.target.closest("figure.explore");
  if (!figure) return;
  let shown = 0; // frames are in row-major order: the last slider varies fastest
  for (const slider of figure.querySelectorAll("input")) {
    const labels = JSON.parse(slider.dataset.labels);
    const label = labels[slider.valueAsNumber];
    slider.nextElementSibling.textContent = label;
    slider.setAttribute("aria-valuetext", label);
    shown = shown * labels.length + slider.valueAsNumber;
  }
  figure.querySelectorAll("img").forEach((frame, index) => {
    frame.hidden = index !== shown;
  });
});
