// A POST that is sent again before its answer has come carries the same key, and so has its effect once.
const unanswered = new WeakMap();

export const randomKey = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

document.addEventListener("htmx:configRequest", ({ detail }) => {
  if (detail.verb !== "post" || detail.elt.matches("[data-reads-activity]")) return;
  const values = [...detail.formData].map(([name, value]) => [name, value.name ?? value, value.size, value.lastModified]);
  const request = JSON.stringify([detail.path, values]);
  if (unanswered.get(detail.elt)?.request !== request) unanswered.set(detail.elt, { request, key: randomKey() });
  detail.headers["Idempotency-Key"] = unanswered.get(detail.elt).key;
});

// A proxy's 502 or 504 does not say whether the request was carried out.
document.addEventListener("htmx:afterRequest", ({ detail }) => {
  if (detail.xhr?.status && detail.xhr.status <= 500) unanswered.delete(detail.requestConfig.elt);
});
