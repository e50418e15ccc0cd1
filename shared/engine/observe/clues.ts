import { mayMention } from "../../addresses/address-book.ts";
import type { AddressedService } from "../../addresses/service-name.ts";
import { hasInstances, readsDefinitions } from "../../api/feature-service.ts";
import { matcherOf } from "../../openapi/walker.ts";
import { ANY } from "../../util/field-path.ts";
import type { Feature } from "../../features/feature.ts";

/**
 * An unreadable definition could be asking for any feature. But one that is asked for only by its address or its name
 * cannot be meant by a text that holds neither.
 */
export interface Clues {
  feature: string;
  services: AddressedService[];
  /** The first keys of its `unknownWhen` rules on definitions. */
  keys: string[];
  /** Unset if `x-housekeeper` cannot ask for it. */
  name?: string;
}

export function cluesOf(features: readonly Feature[]): Clues[] {
  return features.flatMap(({ id, object, spec, templates }): Clues[] => {
    const onDefinitions = (spec.neededWhen ?? []).filter((rule) => !rule.object);
    const manifests = templates.map(({ manifest }) => manifest);
    const services = onDefinitions.flatMap(({ document }) =>
      document && !document.path ? (matcherOf(document, manifests).service ?? []) : [],
    );
    const keys = (spec.unknownWhen ?? []).flatMap(({ document, operation }) => {
      const condition = document ?? operation;
      const [first = ANY] = condition ? matcherOf(condition).steps : [];
      return condition ? (first === ANY ? "" : first.toLowerCase()) : [];
    });
    // The search for callers reads a definition as plain text, so that needs no clue.
    const isByAddress = services.length === onDefinitions.length && (spec.findCallers || services.length > 0);
    if (!isByAddress || hasInstances(spec) || !readsDefinitions(spec)) return [];
    return [{ feature: id, services, keys, name: spec.byName === false ? undefined : object.metadata.name }];
  });
}

/** The features that this text cannot be asking for, however it was meant to be read. */
export function sparedBy(text: string, clues: readonly Clues[]): string[] {
  const lowered = text.toLowerCase();
  const asksByName = lowered.includes("x-housekeeper");
  const mayAsk = ({ services, keys, name }: Clues): boolean =>
    services.some((service) => mayMention(lowered, service)) ||
    keys.some((key) => lowered.includes(key)) ||
    (asksByName && name !== undefined && lowered.includes(name));
  return clues.flatMap((one) => (mayAsk(one) ? [] : one.feature));
}
