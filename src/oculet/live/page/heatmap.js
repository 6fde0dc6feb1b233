// Where the gaze has rested, on a coarse grid that the browser scales up smoothly.

const COLUMNS = 192;
// About the error of a good webcam calibration, on a laptop.
const SPREAD_CELLS = 5;
// A single glance stays faint.
const MIN_PEAK = 12;
const RAMP = [
  [0, "#2563eb00"],
  [0.2, "#2563eb80"],
  [0.45, "#14b8a6a8"],
  [0.72, "#fde047c0"],
  [1, "#ef4444d8"],
];

export class Heatmap {
  #palette = palette();
  #context;
  #cells;
  #cellsPerPx;
  #peak = MIN_PEAK;

  constructor(canvas, size) {
    this.#cellsPerPx = COLUMNS / size.width_px;
    Object.assign(canvas, { width: COLUMNS, height: Math.round(size.height_px * this.#cellsPerPx) });
    this.#context = canvas.getContext("2d");
    this.#cells = new Float32Array(canvas.width * canvas.height);
  }

  add(xPx, yPx) {
    const [x, y] = [xPx, yPx].map((px) => px * this.#cellsPerPx - 0.5);
    const span = (centre, cells) => [Math.max(0, Math.ceil(centre - 3 * SPREAD_CELLS)), Math.min(cells - 1, centre + 3 * SPREAD_CELLS)];
    const [[left, right], [top, bottom]] = [span(x, COLUMNS), span(y, this.#context.canvas.height)];
    for (let row = top; row <= bottom; row++) {
      for (let column = left; column <= right; column++) {
        const weight = Math.exp(-((column - x) ** 2 + (row - y) ** 2) / (2 * SPREAD_CELLS ** 2));
        this.#peak = Math.max(this.#peak, (this.#cells[row * COLUMNS + column] += weight));
      }
    }
  }

  clear() {
    this.#cells.fill(0);
    this.#peak = MIN_PEAK;
  }

  draw() {
    const picture = new ImageData(COLUMNS, this.#context.canvas.height);
    const pixels = new Uint32Array(picture.data.buffer);
    this.#cells.forEach((value, cell) => (pixels[cell] = this.#palette[Math.round((255 * value) / this.#peak)]));
    this.#context.putImageData(picture, 0, 0);
  }
}

function palette() {
  const context = new OffscreenCanvas(256, 1).getContext("2d");
  const gradient = context.createLinearGradient(1, 0, 256, 0);
  for (const [position, colour] of RAMP) gradient.addColorStop(position, colour);
  context.fillStyle = gradient;
  context.fillRect(0, 0, 256, 1);
  return new Uint32Array(context.getImageData(0, 0, 256, 1).data.buffer);
}
