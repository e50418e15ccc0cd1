import { UnreadableError } from "./document/unreadable.ts";

/** Decodes a file as editors and PowerShell save it: UTF-8 or UTF-16, with or without a byte order mark. */
export function decodeText(bytes: Uint8Array): string {
  const encoding = yamlEncodingOf(bytes);
  try {
    return new TextDecoder(encoding, { fatal: true, ignoreBOM: true }).decode(bytes);
  } catch {
    const text = new TextDecoder(encoding).decode(bytes);
    const line = lineAt(text, text.indexOf("\uFFFD"));
    throw new UnreadableError(`it is not valid ${encoding.toUpperCase()}; save it as UTF-8`, line);
  }
}

/** For bytes that are only searched, and need not be text at all. */
export function decodeLeniently(bytes: Uint8Array): string {
  return new TextDecoder(yamlEncodingOf(bytes)).decode(bytes);
}

/** YAML itself defines this (section 5.2): a text begins with a byte order mark or with an ASCII character. */
function yamlEncodingOf([first, second]: Uint8Array): string {
  if ((first === 0xff && second === 0xfe) || (first && second === 0)) return "utf-16le";
  return (first === 0xfe && second === 0xff) || (first === 0 && second) ? "utf-16be" : "utf-8";
}

export function lineAt(text: string, offset: number): number {
  return text.slice(0, offset).split(/\r\n?|\n/).length;
}

export function hasDataExtension(name: string): boolean {
  return /\.(ya?ml|json)$/i.test(name);
}
