import { asArray, objectsIn, textOf, type JsonObject } from "../util/json.ts";
import { clip } from "../util/text.ts";
import {
  ASSISTANT_IMAGES,
  ASSISTANT_ROLES,
  CLIENT_PROGRAMS,
  IMAGE_PREFIXES,
  IMAGE_SUFFIXES,
  KNOWN_ADD_ONS,
  type KnownAddOn,
} from "../api/known-add-ons.ts";

/** What a workload runs, going by its containers. With neither `addOn` nor `isAssistant`, it is an application. */
export interface Identity {
  addOn?: KnownAddOn;
  /** Set if all its containers only assist add-ons. */
  isAssistant?: boolean;
  /** A container beside an add-on that is not known, and so may be an application. */
  stranger?: string;
}

const PREFIXES = new RegExp(`^((${IMAGE_PREFIXES.join("|")})-)+`);
const SUFFIX = new RegExp(`^(${IMAGE_SUFFIXES.join("|")})?(v?\\d[\\d.]*)?$`);
const BY_IMAGE = new Map(KNOWN_ADD_ONS.flatMap((addOn) => addOn.images.map((image) => [image, addOn] as const)));
const BY_PROGRAM = new Map(
  KNOWN_ADD_ONS.flatMap((addOn) => (addOn.programs ?? []).map((name) => [name, addOn] as const)),
);
/** No registry takes a longer repository name. */
const MAX_NAME_LENGTH = 255;

/** The names under which an image may be known, the most exact first. */
function namesOf(image: unknown): string[] {
  const [reference = ""] = textOf(image).slice(0, MAX_NAME_LENGTH).toLowerCase().split("@", 1);
  const parts = reference.replaceAll("_", "-").split("/");
  const [last = ""] = (parts.pop() ?? "").split(":", 1);
  const plain = last.replace(PREFIXES, "");
  const words = plain.split("-");
  while (words.length > 1 && SUFFIX.test(words.at(-1) ?? "")) words.pop();
  const bare = words.join("-").replace(/v?(?<![\d.])\d[\d.]*$/, "");
  // A mirror with no folders writes `grafana/tempo` as `grafana-tempo`.
  return [[...parts.slice(-1), last].join("/"), last, plain.replace("-", "/"), plain, bare];
}

/** As a shell would be given it, so that an empty argument still shows. */
export function commandLineOf({ command, args }: JsonObject): string {
  return [...asArray(command), ...asArray(args)].map((word) => textOf(word) || '""').join(" ");
}

export function addOnIn(container: JsonObject, workload: string): KnownAddOn | undefined {
  const program = textOf(asArray(container.command)[0] ?? asArray(container.args)[0]);
  const names = namesOf(container.image);
  const addOn =
    names.map((name) => BY_IMAGE.get(name)).find(Boolean) ??
    BY_PROGRAM.get(program.slice(program.lastIndexOf("/") + 1)) ??
    renamed(names.at(-1) ?? "", container, workload);
  const line = addOn ? commandLineOf(container) : "";
  return CLIENT_PROGRAMS.test(line) && !addOn?.programs?.some((name) => line.includes(name)) ? undefined : addOn;
}

/** `acme-redis` is a Redis, and `flask-redis` an application. The port, or else the workload's name, tells them apart. */
function renamed(image: string, container: JsonObject, workload: string): KnownAddOn | undefined {
  const ports = objectsIn(container.ports).map(({ containerPort }) => containerPort);
  for (const { index } of image.matchAll(/-/g)) {
    const addOn = BY_IMAGE.get(image.slice(index + 1));
    if (!addOn) continue;
    const isConfirmed =
      ports.length > 0
        ? addOn.ports.some((port) => ports.includes(port))
        : addOn.words.some((word) => `${workload}-`.startsWith(`${word}-`));
    return isConfirmed ? addOn : undefined;
  }
  return undefined;
}

function assists(container: JsonObject, addOn: KnownAddOn | undefined): boolean {
  const isRole = (word: string): boolean => ASSISTANT_ROLES.some((role) => container.name === `${word}-${role}`);
  const isKnown = (name: string): boolean =>
    ASSISTANT_IMAGES.some((image) => name === image || (image.includes("-") && name.endsWith(`-${image}`)));
  return container.name === "istio-proxy" || addOn?.words.some(isRole) || namesOf(container.image).some(isKnown);
}

export function identify(workload: string, containers: readonly JsonObject[]): Identity {
  const addOns = containers.map((container) => addOnIn(container, workload));
  const addOn = addOns.find(Boolean);
  const stranger = containers.find((container, index) => !addOns[index] && !assists(container, addOn));
  if (!stranger) return addOn ? { addOn } : { isAssistant: true };
  // An application with a cache as its sidecar is named after the application.
  const isNamedAfterIt = addOn === addOns[0] && addOn?.words.some((word) => `-${workload}-`.includes(`-${word}-`));
  return { ...(isNamedAfterIt && { addOn }), ...(addOn && { stranger: clip(textOf(stranger.name), 63) || "unnamed" }) };
}
