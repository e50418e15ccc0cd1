// Flux does not run here. Its controller skips the uninstall of a HelmRelease that is deleted while suspended.
import { expect, it } from "vitest";
import { looseCrd } from "../../dev/control-plane/loose-crds.ts";
import { resource } from "../../dev/harness/add-ons.ts";
import { changes, featureOf } from "../../dev/harness/builders.ts";
import { useCluster } from "../support/cluster.ts";
import { scenesIn } from "./support/scenes.ts";

const cluster = useCluster({ audit: false, kusk: false });
const { makeDue, running } = scenesIn(cluster);

it("a suspended HelmRelease is held with the reason, and goes once it is resumed", async () => {
  await cluster.addCrds(looseCrd("helm.toolkit.fluxcd.io", "HelmRelease", "helmreleases", { version: "v2" }));
  const release = resource("helm.toolkit.fluxcd.io/v2", "HelmRelease", cluster.ns, "portal", {
    spec: { interval: "5m" },
  });
  await running([featureOf("portal", [release])]);
  await makeDue("portal");
  await cluster.patch(release, { spec: { suspend: true } });
  const report = await cluster.pass();
  expect(changes(report)).toContain("keep held Protected HelmRelease/portal");
  expect(report.changes.find(({ action }) => action === "keep").message).toContain("Flux would skip the uninstall");
  await cluster.cleanup({ skipGracePeriod: true });
  expect(await cluster.exists(release)).toBe(true);

  await cluster.patch(release, { spec: { suspend: false } });
  await cluster.markAndSweep();
  expect(await cluster.exists(release)).toBe(false);
});
