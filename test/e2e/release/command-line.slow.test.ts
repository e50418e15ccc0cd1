// A script written against release 0.1.0 must keep working. Commands, flags and JSON keys may be added, never lost.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { housekeeper } from "../../support/cli.ts";
import { useCluster } from "../../support/cluster.ts";
import { flagsOf, playScenario } from "./scenario.ts";

const RELEASED = JSON.parse(readFileSync(join(import.meta.dirname, "0.1.0/command-line.json"), "utf8"));
const cluster = useCluster({ audit: false, kusk: false });

it("has every released command and flag", async () => {
  const flags = await flagsOf(housekeeper);
  for (const [command, released] of Object.entries(RELEASED.flags)) {
    expect(flags[command], command).toEqual(expect.arrayContaining(released));
  }
});

it("gives every released exit status and JSON key", async () => {
  const results = await playScenario(cluster, housekeeper);
  for (const [line, { status, keys }] of Object.entries(RELEASED.commands)) {
    const lost = keys.filter((key) => !results[line].keys.includes(key));
    expect({ status: results[line].status, lost }, line).toEqual({ status, lost: [] });
  }
});
