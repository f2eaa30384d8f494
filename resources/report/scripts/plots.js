// What all plots share. The colors are Okabe and Ito's, as in report/style.py.

const COLORS = { blue: "#0072B2", sky: "#56B4E9", orange: "#E69F00", vermilion: "#D55E00", gray: "#999999", dark: "#333333" };
const LOG_P = "−log₁₀ p";
const heightOf = (p) => -Math.log10(Math.max(p, 1e-300));
const AXIS = { fixedrange: true, zeroline: false, showgrid: false, showline: true, linecolor: COLORS.gray, ticks: "outside", automargin: true };

// As a script with an address, it is parsed on another thread while the tables are drawn.
const plotlyLoaded = unpack("plotly").blob().then((code) => new Promise((onload) => {
  const src = URL.createObjectURL(new Blob([code], { type: "text/javascript;charset=utf-8" }));
  document.head.append(element("script", { src, onload }));
}));

const levelLine = (p, yref) => ({
  type: "line", xref: "paper", x0: 0, x1: 1, yref, y0: heightOf(p), y1: heightOf(p), line: { color: COLORS.dark, width: 1, dash: "dash" },
});

// With a viewBox, the plot shrinks to fit a printed page.
function letScale(box) {
  for (const svg of box.querySelectorAll("svg.main-svg")) {
    svg.setAttribute("viewBox", `0 0 ${svg.getAttribute("width")} ${svg.getAttribute("height")}`);
    svg.setAttribute("preserveAspectRatio", "xMinYMin meet");
    box.style.setProperty("--shape", `${svg.getAttribute("width")} / ${svg.getAttribute("height")}`);
  }
}

// `onclick` gets the customdata of a point, or the name of a label.
async function plot(box, traces, layout, onclick) {
  await plotlyLoaded;
  const isNew = !box.data;
  if (isNew) box.replaceChildren();
  const shared = {
    font: { family: "system-ui, sans-serif", size: 12, color: "#1d1d1d" },
    margin: { l: 55, r: 10, t: 10, b: 50 },
    hovermode: "closest",
    dragmode: false,
    showlegend: false,
  };
  box.style.height = `${layout.height}px`;
  await Plotly.react(box, traces, { ...shared, ...layout }, { displayModeBar: false, responsive: true });
  letScale(box);
  if (!isNew) return;
  box.on("plotly_afterplot", () => letScale(box));
  box.on("plotly_click", ({ points: [point] }) => point.customdata && onclick?.(point.customdata));
  box.on("plotly_clickannotation", ({ annotation }) => onclick?.(annotation.name));
}

function figureButtons(box, name) {
  const saver = (format) => async () => {
    const size = { width: Math.max(box.clientWidth, 900), height: box.layout.height, scale: format === "png" ? 3 : 1 };
    save(await Plotly.toImage(box, { format, ...size }), `${name}.${format}`);
  };
  return [button("Save SVG", saver("svg")), button("Save PNG", saver("png"))];
}

const goTo = (target) => (location.hash = target);
const targetOf = (fields) => String(new URLSearchParams(fields));
