// Draws a frame and what was found in it. Each mark has a shape of its own, so colour carries no meaning alone.

const style = getComputedStyle(document.documentElement);
const colour = (name) => style.getPropertyValue(name);
const bytes = (base64) => Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0));
const stencil = document.createElement("canvas");
const hatching = document.createElement("canvas");

export const decode = (preview) => createImageBitmap(new Blob([bytes(preview.jpeg)], { type: "image/jpeg" }));

export function draw(canvas, { bitmap, mask, sample, zone }, mirrored) {
  const { width, height, face, blobs } = sample;
  canvas.width = 960;
  canvas.height = Math.max(1, Math.round((canvas.width * height) / width));
  const pen = canvas.getContext("2d");
  // People steer by a mirror, so the user's left always goes on the left.
  const scale = canvas.width / width;
  pen.setTransform(mirrored ? scale : -scale, 0, 0, scale, mirrored ? 0 : canvas.width, 0);
  const unit = width / 320;

  if (mask) {
    pen.drawImage(unpack(mask), 0, 0, width, height);
    pen.globalCompositeOperation = "source-in";
    pen.fillStyle = stripes(pen, unit / 3);
    pen.fillRect(0, 0, width, height);
  }
  pen.globalCompositeOperation = "destination-over";
  pen.drawImage(bitmap, 0, 0, width, height);
  pen.globalCompositeOperation = "source-over";
  bitmap.close();

  function outline(name, thickness, dashes, trace) {
    pen.beginPath();
    trace();
    pen.setLineDash(dashes);
    for (const [ink, extra] of [["#000a", 1], [colour(name), 0]]) {
      pen.strokeStyle = ink;
      pen.lineWidth = (thickness + extra) * unit;
      pen.stroke();
    }
  }

  outline("--ink", 1, [1.5 * unit, 2 * unit], () => blobs.forEach((blob) => pen.rect(...blob.box)));
  if (zone) outline("--care", 1.2, [], () => pen.rect(zone.left, zone.top, zone.right - zone.left, zone.bottom - zone.top));
  if (!face) return;
  outline("--good", 1.4, [], () => {
    pen.ellipse(face.x, face.y, 0.56 * face.size, 0.72 * face.size, (face.angle * Math.PI) / 180, 0, 2 * Math.PI);
    pen.moveTo(face.x + unit, face.y);
    pen.arc(face.x, face.y, unit, 0, 2 * Math.PI);
  });
}

function unpack({ columns, rows, bits }) {
  const packed = bytes(bits);
  const image = new ImageData(columns, rows);
  for (let cell = 0; cell < columns * rows; cell++) {
    image.data[4 * cell + 3] = packed[cell >> 3] & (128 >> (cell & 7)) ? 255 : 0;
  }
  [stencil.width, stencil.height] = [columns, rows];
  stencil.getContext("2d").putImageData(image, 0, 0);
  return stencil;
}

function stripes(pen, scale) {
  hatching.width = hatching.height = 12;
  const hatch = hatching.getContext("2d");
  hatch.fillStyle = colour("--skin");
  hatch.globalAlpha = 0.55;
  hatch.fillRect(0, 0, 12, 2);
  const pattern = pen.createPattern(hatching, "repeat");
  pattern.setTransform(new DOMMatrix().rotate(-45).scale(scale));
  return pattern;
}
