import { isAlias } from "../../api/record.ts";
import type { Problem } from "../../api/report.ts";
import type { JudgedUnit } from "./driver.ts";
import type { Snapshot } from "../snapshot/snapshot.ts";
import { publishedHostsOf } from "../../features/routes.ts";
import { isDnsLabel, keyOf, refOf, type KubeObject } from "../../kubernetes/objects/object.ts";
import { sortedBy } from "../../util/collections.ts";
import { clip } from "../../util/text.ts";
import { isOurs } from "../../features/ownership.ts";

/** An alias and a host are names that others may have too. One that is taken, or not valid, fails alone. */

const SERVICE_NAME = /^[a-z]([-a-z0-9]{0,61}[a-z0-9])?$/;

/** Takes out of each instance's manifests the aliases and routes that it cannot have, and says why. */
export function settleNames(units: readonly JudgedUnit[], { inventory }: Snapshot): Problem[] {
  const instances = units.filter(({ id }) => id.instance);
  // Whoever has a name keeps it. An alias passes to a newcomer once its own instance is unused, as when a key is renamed.
  const holders = new Map<string, JudgedUnit>();
  for (const unit of instances) {
    const wanted = new Set(unit.desired.map(({ key }) => key));
    for (const object of unit.objects) {
      const isGivenUp =
        isAlias(object) && (unit.demand === "Unused" || (unit.desired.length > 0 && !wanted.has(keyOf(object))));
      for (const name of isGivenUp ? [] : namesOf(object)) holders.set(name, unit);
    }
  }

  return sortedBy(instances, ({ key }) => key).flatMap((unit) => {
    const unnamed: Problem[] = [];
    const isFree = (name: string): boolean => (holders.get(name) ?? unit) === unit;
    const isReleased = unit.objects.length > 0 && !unit.objects.some(isOurs);
    unit.desired = unit.desired.filter(({ key, manifest, isRoute }) => {
      if (!isRoute && !isAlias(manifest)) return true;
      // `release` has handed its alias over with the rest.
      if (!isRoute && isReleased && inventory.otherServices.has(key)) return false;
      const names = namesOf(manifest);
      const cause = isRoute
        ? whyNoRoute(names, isFree)
        : whyNoAliasHere(manifest, isFree(key) ? inventory.otherServices.has(key) && "Service" : "instance's alias");
      if (!cause) for (const name of names) holders.set(name, unit);
      else
        unnamed.push({
          subject: refOf(manifest),
          reason: isRoute ? "RouteFailed" : "AliasFailed",
          message: cause,
          feature: unit.feature,
        });
      return !cause;
    });
    unit.unnamed = unnamed;
    return unnamed;
  });
}

function namesOf(object: KubeObject): string[] {
  return isAlias(object) ? [keyOf(object)] : publishedHostsOf(object);
}

function whyNoAliasHere({ metadata: { name, namespace } }: KubeObject, holder: string | false): string | undefined {
  if (namespace === "kube-system") return "Housekeeper makes no alias in kube-system";
  if (!SERVICE_NAME.test(name))
    return "there is no alias, since that is no valid name for a Service; rename the object that asks";
  return holder ? `there is no alias, since another ${holder} has that name` : undefined;
}

function whyNoRoute(hosts: readonly string[], isFree: (host: string) => boolean): string | undefined {
  const invalid = hosts.find((host) => host.length > 253 || !host.replace(/^\*\./, "").split(".").every(isDnsLabel));
  if (invalid) return `there is no route, since ${clip(invalid, 300)} is no valid host`;
  const taken = hosts.find((host) => !isFree(host));
  return taken && `there is no route, since another instance has the host ${taken}`;
}
