import { hasInstances, readsDefinitions } from "../../api/feature-service.ts";
import { type Need } from "../../api/report.ts";
import type { Edge } from "../judge/graph.ts";
import type { SourceMatch } from "../snapshot/snapshot.ts";
import { askingIf, type Facts, type Source } from "./source.ts";
import { ROOT } from "../../features/claims.ts";
import { instanceName, instanceSourceOf, mayBeInstanceOf, sourceKey } from "../../features/instance-name.ts";
import { refKey } from "../../kubernetes/objects/object.ts";
import { describeTextProblem } from "../../openapi/document/unreadable.ts";
import { groupBy, sortedBy, uniqueBy } from "../../util/collections.ts";
import { nextStep } from "../../util/shell.ts";
import { BY_MODE, BY_NAME } from "../units/askers.ts";
import { unitKeyOf } from "../../api/unit-id.ts";
import { describeSubject } from "../../api/describe.ts";
import { isReported, type Unit } from "../units/unit.ts";
import { advice, type Message } from "../../util/message.ts";

/** The definitions and objects that a feature's rules have matched, or that ask for it by name. */
export const rules: Source = { edges: ruleEdges };

type Unaimed = Omit<Edge, "to">;

function ruleEdges({ units, claims, snapshot }: Facts): Edge[] {
  const features = units.filter((unit) => isReported(unit) && !unit.policy);
  const byName = groupBy(
    features.filter(({ spec }) => spec.byName !== false),
    ({ id }) => id.owner?.name,
  );
  const enabled = features.filter(({ spec }) => spec.perDefinition && spec.mode === "Enabled");
  const instancesOf = instanceFinder(units);
  const edges: Edge[] = [];
  const add = (match: SourceMatch, feature: string, edge: Unaimed): void => {
    for (const to of [feature, ...instancesOf(feature, match, edge)]) edges.push({ ...edge, to });
  };

  const unreadable: { match: SourceMatch; edge: Unaimed }[] = [];
  for (const match of sortedBy(snapshot.sourceMatches, (one) => `${sourceKey(one)}\0${one.isDefinition}`)) {
    const { source, key, uid, origin, sourceId, result, madeBy } = match;
    const standing = "kind" in source ? claims.of({ key: refKey(source), madeBy }) : ROOT;
    const base = { ...standing, why: "rule", from: source } as const;
    const where = `${describeSubject(source)}${key === undefined ? "" : ` key ${key}`}`;
    const via = sourceId ? [sourceId] : [];
    const ask = (places: readonly Pick<Need, "at" | "field">[], ids: string[]): Unaimed => ({
      ...base,
      needs: places.map((place) => ({ source, ...(key !== undefined && { key }), ...place })),
      ...askingIf(standing, { source, key, uid, origin, rules: [...ids, ...via], at: places[0]?.at ?? ids[0] ?? "" }),
    });

    for (const { feature, places, count, rules: ids, isUncertain } of result.matches) {
      const doubt = (): Message =>
        advice`${where} (${places[0]?.at}) may need it, and Housekeeper cannot tell; if it does, run ${nextStep("housekeeper", "enable", feature)}`;
      add(
        match,
        feature,
        isUncertain ? { ...base, doubt: doubt() } : { ...ask(places, ids), unlisted: count - places.length },
      );
    }
    for (const unit of result.requested.flatMap((name) => byName.get(name) ?? []))
      add(match, unit.key, ask([{ at: BY_NAME }], [BY_NAME]));
    for (const [feature, cause] of result.undecided)
      add(match, feature, { ...base, doubt: advice`${where}: ${cause}` });
    if (result.problem !== undefined)
      unreadable.push({
        match,
        edge: { ...base, doubt: `${where} is unreadable: ${describeTextProblem(result.problem)}` },
      });
    else if (match.isDefinition && !madeBy) for (const unit of enabled) add(match, unit.key, ask([], [BY_MODE]));
  }

  // Through `x-housekeeper`, an unreadable definition could be asking for any feature that allows it.
  const representative = uniqueBy(unreadable, ({ match, edge }) => `${edge.via.join()} ${match.spares?.join()}`);
  for (const { key, spec } of features.filter((one) => readsDefinitions(one.spec)))
    for (const { match, edge } of hasInstances(spec) ? unreadable : representative)
      if (!match.spares?.includes(key)) add(match, key, edge);
  return edges;
}

/** Gives the keys of a feature's instances that an edge from one match bears on. */
function instanceFinder(units: readonly Unit[]): (feature: string, match: SourceMatch, edge: Unaimed) => string[] {
  const instances = units.filter(({ id }) => id.instance);
  const byDefinition = groupBy(instances, ({ definition }) => definition);
  const byFeature = groupBy(instances, ({ feature }) => feature);
  return (feature, match, { doubt, via }) => {
    const [first] = byFeature.get(feature) ?? [];
    if (first?.spec.perNamespace) {
      const namespace = match.madeBy ? undefined : instanceSourceOf(first.spec, match);
      return namespace ? [unitKeyOf({ ...first.id, instance: instanceName(feature, namespace) })] : [];
    }
    const own = byDefinition.get(match)?.find((unit) => unit.feature === feature);
    if (doubt === undefined || own?.objects.length) return own ? [own.key] : [];
    if (!own) return match.isDefinition || via.length > 0 ? [] : (byFeature.get(feature) ?? []).map(({ key }) => key);
    // An unreadable definition with no instance may be a running instance's definition under a new key.
    const mayBeRenamed = ({ id, source, feature: other }: Unit): boolean =>
      other === feature &&
      (source
        ? sourceKey({ source }) === sourceKey({ source: match.source })
        : mayBeInstanceOf(id.instance ?? "", match.source));
    return [own, ...(byDefinition.get(undefined) ?? []).filter(mayBeRenamed)].map(({ key }) => key);
  };
}
