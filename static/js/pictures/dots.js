// The map's documents: reading them off the wire, painting them and finding the one under the pointer.
const [BYTES, FARTHEST] = [10, 65535];
const MOST_DISCS = 5000; // Above this many in view, dots are written straight into the pixels.
const OPACITY = { usual: 0.7, faded: 0.1 };
const LIT_RADIUS = 2.2;

export function unpack(buffer) {
  const [bytes, count] = [new DataView(buffer), buffer.byteLength / BYTES];
  const column = (Type, read) => Type.from({ length: count }, (_, at) => read(at * BYTES));
  return {
    count,
    numbers: column(Uint32Array, (at) => bytes.getUint32(at, true)),
    xs: column(Float32Array, (at) => bytes.getUint16(at + 4, true) / FARTHEST),
    ys: column(Float32Array, (at) => bytes.getUint16(at + 6, true) / FARTHEST),
    clusters: column(Uint16Array, (at) => bytes.getUint16(at + 8, true)),
  };
}

/** For each dot, whether its document's number is in the buffer. */
export function among({ numbers }, buffer) {
  const wanted = new Set(new Uint32Array(buffer));
  return Uint8Array.from(numbers, (number) => wanted.has(number));
}

export function boundsOf({ xs, ys }) {
  const range = (values) => [values.reduce((a, b) => Math.min(a, b), 1), values.reduce((a, b) => Math.max(a, b), 0)];
  return { across: range(xs), down: range(ys) };
}

/** The position of the dot nearest to a place, and no farther than `within`, or -1. Only `lit` ones count, if any are. */
export function nearest({ count, xs, ys }, x, y, within, lit) {
  let [found, least] = [-1, within * within];
  for (let at = 0; at < count; at++) {
    const squared = (xs[at] - x) ** 2 + (ys[at] - y) ** 2;
    if (squared < least && (!lit || lit[at])) [found, least] = [at, squared];
  }
  return found;
}

/** Returns `paint(camera, colours, ticked, lit)`, where each cluster's colour is [red, green, blue]. */
export function painterFor(canvas, { count, xs, ys, clusters }) {
  const context = canvas.getContext("2d");
  const [columns, rows, owners] = [new Float32Array(count), new Float32Array(count), new Uint16Array(count)];
  let image;

  function project({ scale, left, top }, ratio, only) {
    const { width, height } = canvas;
    let visible = 0;
    for (let at = 0; at < count; at++) {
      if (only && !only[at]) continue;
      const column = (xs[at] * scale + left) * ratio;
      const row = (ys[at] * scale + top) * ratio;
      if (column < 0 || row < 0 || column >= width || row >= height) continue;
      columns[visible] = column;
      rows[visible] = row;
      owners[visible++] = clusters[at];
    }
    return visible;
  }

  function discs(visible, radius, colours, opacities) {
    const fills = colours.map((colour, index) => `rgb(${colour.join(" ")} / ${opacities[index] * 1.3})`);
    for (let at = 0; at < visible; at++) {
      context.fillStyle = fills[owners[at]];
      context.beginPath();
      context.arc(columns[at], rows[at], radius, 0, 2 * Math.PI);
      context.fill();
    }
  }

  function specks(visible, side, colours, opacities) {
    const { width, height } = canvas;
    const pixels = new Uint32Array(image.data.buffer);
    const packed = Uint32Array.from(colours, ([red, green, blue]) => red | (green << 8) | (blue << 16));
    for (let at = 0; at < visible; at++) {
      const left = Math.max(0, Math.min(width - side, columns[at] - side / 2 + 0.5)) | 0;
      const top = Math.max(0, Math.min(height - side, rows[at] - side / 2 + 0.5)) | 0;
      const colour = packed[owners[at]];
      const opacity = opacities[owners[at]];
      const ceiling = Math.min(255, opacity * 640); // Faded dots stay faint however many pile up.
      for (let row = top; row < top + side; row++) {
        for (let pixel = row * width + left, end = pixel + side; pixel < end; pixel++) {
          const alpha = pixels[pixel] >>> 24;
          if (alpha <= ceiling) pixels[pixel] = colour | (Math.min(ceiling, alpha + (255 - alpha) * opacity) << 24);
        }
      }
    }
    context.putImageData(image, 0, 0);
  }

  return (camera, colours, ticked, lit) => {
    const ratio = Math.min(2, devicePixelRatio);
    const [width, height] = [camera.width, camera.height].map((length) => Math.round(length * ratio));
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    if (image?.width !== width || image.height !== height) image = context.createImageData(width, height);
    image.data.fill(0);
    context.clearRect(0, 0, width, height);

    function layer(only, opacities) {
      const visible = project(camera, ratio, only);
      const least = only && visible <= MOST_DISCS ? LIT_RADIUS : 0.5;
      const radius = Math.min(5, Math.max(least, (0.17 * camera.scale) / Math.sqrt(count))) * ratio;
      if (visible <= MOST_DISCS) discs(visible, Math.max(radius, ratio), colours, opacities);
      else specks(visible, Math.round(Math.min(2 * radius, 3 * ratio)), colours, opacities);
    }

    if (lit) layer(null, colours.map(() => OPACITY.faded));
    layer(lit, colours.map((_, index) => (!ticked.length || ticked.includes(index) ? OPACITY.usual : OPACITY.faded)));
  };
}
