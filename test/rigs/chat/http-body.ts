interface Upload {
  field: string;
  name: string;
  content: string;
}

/** Form fields hold JSON as text, where a JSON body holds it as it is. */
export function json(value) {
  if (typeof value !== "string") return value;
  try {
    return JSON.parse(value);
  } catch {
    return value;
  }
}

export const truthy = (value) => [true, "true", 1, "1"].includes(value);

export function parseBody(bytes: Buffer, contentType: string) {
  const files: Upload[] = [];
  if (bytes.length === 0) return { body: {}, files };
  if (contentType.includes("json")) {
    const value = json(bytes.toString());
    return { body: typeof value === "object" && value ? value : {}, files };
  }
  if (contentType.includes("urlencoded")) {
    return { body: Object.fromEntries(new URLSearchParams(bytes.toString())), files };
  }
  const boundary = /boundary="?([^";]+)/.exec(contentType)?.[1];
  if (!boundary) return { body: {}, files: [{ field: "", name: "", content: bytes.toString() }] };

  const body = {};
  for (const part of bytes.toString().split(`--${boundary}`).slice(1, -1)) {
    const cut = part.indexOf("\r\n\r\n");
    const head = part.slice(0, cut);
    const content = part.slice(cut + 4, -2);
    const field = /[; ]name="?([^";\r]+)/i.exec(head)?.[1] ?? "";
    const name = /filename="?([^";\r]+)/i.exec(head)?.[1];
    if (name) files.push({ field, name, content });
    else body[field] = content;
  }
  return { body, files };
}
