// Uploading dropped or chosen files and folders, with progress.
import { on, one } from "./events.js";
import { visit } from "./navigation.js";
import { complain, complainOf } from "./notices.js";

const FILES_PER_REQUEST = 100;
let sending = null;

const megabytes = (bytes) => (bytes / 2 ** 20).toLocaleString("en", { maximumFractionDigits: 1 });

async function filesUnder(entry) {
  if (entry.isFile) return [{ path: entry.fullPath, file: await new Promise((...settle) => entry.file(...settle)) }];
  const reader = entry.createReader();
  const found = [];
  // A folder's entries come a hundred at a time.
  for (let some; (some = await new Promise((...settle) => reader.readEntries(...settle))).length; ) {
    found.push(await Promise.all(some.map(filesUnder)));
  }
  return found.flat(2);
}

function post(url, body, onProgress) {
  return new Promise((resolve, reject) => {
    const request = (sending = new XMLHttpRequest());
    request.open("POST", url);
    request.setRequestHeader("HX-Request", "true"); // Errors then come as a plain sentence.
    request.upload.onprogress = (event) => onProgress(event.loaded / event.total);
    request.onabort = () => reject(null);
    request.onerror = () => reject(request);
    request.onload = () => (request.status === 200 ? resolve(request.responseURL) : reject(request));
    request.send(body);
  });
}

async function upload(form, files) {
  if (sending) return;
  if (!files.length) return complain("There are no files in that.");
  const display = one("[data-upload-progress]", form);
  const bytesOf = (some) => some.reduce((sum, { file }) => sum + file.size, 0);
  const total = bytesOf(files);
  let [sent, draft] = [0, null];
  display.hidden = false;
  try {
    for (let start = 0; start < files.length; start += FILES_PER_REQUEST) {
      const batch = files.slice(start, start + FILES_PER_REQUEST);
      const body = new FormData();
      body.set("csrfmiddlewaretoken", form.elements.csrfmiddlewaretoken.value);
      if (start + batch.length < files.length) body.set("more", "1");
      for (const { path, file } of batch) {
        body.append("paths", path);
        body.append("files", file);
      }
      draft = await post(draft ? `${draft}/files` : form.action, body, (fraction) => {
        const done = sent + fraction * bytesOf(batch);
        one("progress", display).value = done / (total || 1);
        one("p", display).textContent = `Uploading ${megabytes(done)} of ${megabytes(total)} MB…`;
      });
      sent += bytesOf(batch);
    }
    visit(draft);
  } catch (request) {
    if (request) complainOf(request);
    display.hidden = true;
    form.reset();
  } finally {
    sending = null;
  }
}

on("change", "[data-upload] input[type=file]", (input) => {
  upload(input.form, [...input.files].map((file) => ({ file, path: file.webkitRelativePath || file.name })));
});
on("click", "[data-upload-cancel]", () => sending?.abort());

// The whole page takes a drop, so that a near miss does not open the file in the browser instead.
for (const type of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(type, async (event) => {
    const form = one("[data-upload]");
    if (!form || !event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    form.classList.toggle("over", type === "dragover");
    if (type !== "drop") return;
    const found = [...event.dataTransfer.items].filter((item) => item.kind === "file").map((item) => {
      const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
      return entry ? filesUnder(entry) : [{ file, path: file.name }];
    });
    upload(form, (await Promise.all(found)).flat());
  });
}
