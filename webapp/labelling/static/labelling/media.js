// Load a picture or a clip ahead of its turn, and draw it.

// Cyan occurs neither in mucosa nor in stool; the dark line shows it on glare.
const OUTLINES = [["#000", 8], ["#5ff0ff", 4]];
const DRAWN_HEIGHT = 960; // so that the outline is sharp on a small capsule frame too

export function load(item) {
  item.loaded ??= item.video ? loadVideo(item.video) : loadPicture(item.picture);
  item.loaded.catch(() => {}); // it is reported when its turn comes
  return item.loaded;
}

export function unload(item) {
  item.loaded?.then((media) => media.pause?.(), () => {});
  item.loaded = undefined;
}

async function loadPicture(address) {
  const image = new Image();
  image.src = address;
  await image.decode();
  return image;
}

function loadVideo(address) {
  const video = document.createElement("video");
  Object.assign(video, { muted: true, controls: true, playsInline: true, preload: "auto" });
  video.ariaLabel = "The clip to score";
  video.src = address;
  return new Promise((resolve, reject) => {
    video.addEventListener("loadedmetadata", () => resolve(video));
    video.addEventListener("error", reject);
  });
}

export function framed(image, box) {
  const canvas = document.createElement("canvas");
  const scale = DRAWN_HEIGHT / image.naturalHeight;
  Object.assign(canvas, { width: image.naturalWidth * scale, height: DRAWN_HEIGHT, role: "img" });
  canvas.ariaLabel = box ? "The frame, with the patch outlined" : "The frame to label";
  const context = canvas.getContext("2d");
  context.scale(scale, scale);
  context.drawImage(image, 0, 0);
  for (const [colour, width] of box ? OUTLINES : []) {
    Object.assign(context, { strokeStyle: colour, lineWidth: width / scale });
    context.strokeRect(...asRectangle(box));
  }
  return canvas;
}

export function enlarge(canvas, image, box) {
  const context = canvas.getContext("2d");
  context.reset();
  context.imageSmoothingQuality = "high";
  if (image) context.drawImage(image, ...asRectangle(box), 0, 0, canvas.width, canvas.height);
}

function asRectangle([left, top, right, bottom]) {
  return [left, top, right - left, bottom - top];
}
