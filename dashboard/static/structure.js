// A protein's chain with its sites, which turns when dragged. `atoms` are x, y, z and pLDDT, or null where unresolved.
export default function ({ data: { atoms, marks }, parentElement }) {
  const root = parentElement.querySelector(".root");
  root.innerHTML = '<canvas class="frame" aria-label="Structure" width="1800" height="1000"></canvas>';
  const canvas = root.firstChild, pen = canvas.getContext("2d");
  const placed = atoms.filter(Boolean);
  const centre = [0, 1, 2].map((axis) => placed.reduce((sum, atom) => sum + atom[axis], 0) / placed.length);
  const points = atoms.map((atom) => atom && centre.map((middle, axis) => atom[axis] - middle));
  const reach = points.filter(Boolean).map((point) => Math.hypot(...point)).sort((a, b) => a - b);
  let scale = 470 / reach[Math.floor(reach.length * 0.95)];

  function turn(a, b, angle) {
    const [cos, sin] = [Math.cos(angle), Math.sin(angle)];
    for (const p of points) if (p) [p[a], p[b]] = [p[a] * cos + p[b] * sin, p[b] * cos - p[a] * sin];
  }

  function draw() {
    const at = (p) => [900 + p[0] * scale, 500 + p[1] * scale];
    pen.clearRect(0, 0, 1800, 1000);
    pen.lineCap = "round";
    const steps = points.map((_, i) => i).filter((i) => points[i] && points[i + 1]);
    for (const i of steps.sort((a, b) => points[a][2] - points[b][2])) {
      const sure = atoms[i][3] >= 70, near = 0.5 + points[i][2] / reach.at(-1) / 2;
      pen.strokeStyle = `hsl(205 ${sure ? 50 : 5}% ${68 - near * 28}%)`;
      pen.lineWidth = sure ? 7 : 3;
      pen.beginPath(), pen.moveTo(...at(points[i])), pen.lineTo(...at(points[i + 1])), pen.stroke();
    }
    pen.font = "24px sans-serif";
    for (const { position, label, colour } of marks.filter((mark) => points[mark.position - 1])) {
      const [x, y] = at(points[position - 1]);
      pen.fillStyle = colour;
      pen.beginPath(), pen.arc(x, y, 11, 0, 7), pen.fill();
      pen.fillStyle = getComputedStyle(root).color;
      pen.fillText(label, x + 14, y - 8);
    }
  }

  canvas.onpointermove = (event) => {
    if (event.buttons) turn(0, 2, event.movementX / 150), turn(1, 2, event.movementY / 150), draw();
  };
  canvas.onwheel = (event) => {
    if (event.ctrlKey) event.preventDefault(), (scale *= event.deltaY > 0 ? 0.9 : 1.1), draw();
  };
  draw();
}
