import { asArray, objectsIn, textOf, type JsonObject } from "../util/json.ts";
import { clip } from "../util/text.ts";
import {
  ASSISTANT_IMAGES,
  ASSISTANT_ROLES,
  CLIENT_PROGRAMS,
  IMAGE_PREFIXES,
  IMAGE_SUFFIXES,
  LIGHT_ADD_ONS,
} from "../api/known-add-ons.ts";
import type { KnownAddOn } from "../api/known-add-on.ts";
import { KNOWN_STORES, NO_STORE, STORE_CLIENTS } from "../api/known-stores.ts";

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
const byName = (addOns: readonly KnownAddOn[], field: "images" | "programs"): Map<string, KnownAddOn> =>
  new Map(addOns.flatMap((addOn) => (addOn[field] ?? []).map((name) => [name, addOn] as const)));
const [BY_IMAGE, BY_PROGRAM] = [byName(LIGHT_ADD_ONS, "images"), byName(LIGHT_ADD_ONS, "programs")];
const [STORE_BY_IMAGE, STORE_BY_PROGRAM] = [byName(KNOWN_STORES, "images"), byName(KNOWN_STORES, "programs")];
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
  const path = textOf(asArray(container.command)[0] ?? asArray(container.args)[0]);
  const [names, program] = [namesOf(container.image), path.slice(path.lastIndexOf("/") + 1)];
  const addOn =
    names.map((name) => BY_IMAGE.get(name)).find(Boolean) ??
    BY_PROGRAM.get(program) ??
    renamed(names.at(-1) ?? "", container, workload);
  if (!addOn) return storeIn(container, names, program, workload);
  const line = commandLineOf(container);
  return CLIENT_PROGRAMS.test(line) && !addOn.programs?.some((name) => line.includes(name)) ? undefined : addOn;
}

/** A team's own build, such as `acme/shop-mysql`, has the store's name somewhere. Its port confirms that. */
function storeIn(container: JsonObject, names: string[], program: string, workload: string): KnownAddOn | undefined {
  const ports = objectsIn(container.ports).map(({ containerPort }) => containerPort);
  const listens = (store: KnownAddOn): boolean => store.ports.some((port) => ports.includes(port));
  const official = names.map((name) => STORE_BY_IMAGE.get(name)).find(Boolean) ?? STORE_BY_PROGRAM.get(program);
  if (official) {
    const line = commandLineOf(container);
    return listens(official) || !(STORE_CLIENTS.test(line) || NO_STORE.test(line)) ? official : undefined;
  }
  const [image = "", others] = [names.at(-1), `-${textOf(container.name)}-${workload}-`];
  const isNamed = (word: string): boolean => `-${image}${others}`.includes(`-${word}-`);
  const found = KNOWN_STORES.filter((store) => listens(store) && store.words.some(isNamed));
  if (found.length === 0 || NO_STORE.test(image + others)) return undefined;
  return found.find(({ words: [word = ""] }) => isNamed(word)) ?? found[0];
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
  const all = containers.map((container) => addOnIn(container, workload));
  // A store in another add-on's pod would stop with it, so it counts as an unknown container.
  const addOns = all.some((one) => one && !one.store) ? all.map((one) => (one?.store ? undefined : one)) : all;
  const addOn = addOns.find(Boolean);
  const stranger = containers.find((container, index) => !addOns[index] && !assists(container, addOn));
  if (!stranger) return addOn ? { addOn } : { isAssistant: true };
  // An application with a cache as its sidecar is named after the application.
  const isNamedAfterIt = addOn === addOns[0] && addOn?.words.some((word) => `-${workload}-`.includes(`-${word}-`));
  return { ...(isNamedAfterIt && { addOn }), ...(addOn && { stranger: clip(textOf(stranger.name), 63) || "unnamed" }) };
}
