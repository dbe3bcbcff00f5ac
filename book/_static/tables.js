// Gives each row label of an output table its offset, so that book.css can keep it in view while
// the table scrolls. The widths change when MathJax typesets and when the window is resized.
document.addEventListener("DOMContentLoaded", () => {
  const observer = new ResizeObserver((entries) => {
    for (const { target: table } of entries) {
      const labels = [...table.querySelectorAll("tbody th, thead th:empty")];
      table.classList.remove("sticky-labels"); // measure the unscrolled layout
      const tableLeft = table.getBoundingClientRect().left;
      const offsets = labels.map((label) => label.getBoundingClientRect().left - tableLeft);
      const right = Math.max(...[...table.querySelectorAll("tbody th")].map((label) => label.getBoundingClientRect().right));
      labels.forEach((label, index) => (label.style.left = `${offsets[index]}px`));
      // Labels wider than this fraction of the box would cover the values.
      const maxLabelFraction = 0.6;
      const boxWidth = table.closest(".output").clientWidth;
      table.classList.toggle("sticky-labels", right - tableLeft <= maxLabelFraction * boxWidth);
    }
  });
  document.querySelectorAll(".cell_output .output table.dataframe").forEach((table) => observer.observe(table));
});
