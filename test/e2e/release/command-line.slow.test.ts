// A script written against a release must keep working. Commands, flags and JSON keys may be added, never lost.
import { beforeAll, describe, expect, it } from "vitest";
import { housekeeper } from "../../../dev/harness/cli.ts";
import { useCluster } from "../../support/cluster.ts";
import { flagsOf } from "./commands.ts";
import { playFleetCommands } from "./hub.ts";
import { readFixture, RELEASES } from "./released-build.ts";
import { playScenario } from "./scenario.ts";

/** Flags that had no effect. The changelog tells users to leave them out. */
const WITHDRAWN = { new: ["--catalog <name>"] };

let flags;
beforeAll(async () => {
  flags = await flagsOf(housekeeper);
});

function expectNothingLost(results, released) {
  for (const [line, { status, keys }] of Object.entries(released)) {
    const lost = keys.filter((key) => !results[line].keys.includes(key));
    expect({ status: results[line].status, lost }, line).toEqual({ status, lost: [] });
  }
}

describe.each(RELEASES)("the command line of release %s", (version) => {
  const released = JSON.parse(readFixture(version, "command-line.json"));

  it("has every released command and flag", () => {
    for (const [command, its] of Object.entries(released.flags)) {
      const promised = its.filter((flag) => !WITHDRAWN[command]?.includes(flag));
      expect(flags[command], command).toEqual(expect.arrayContaining(promised));
    }
  });

  it.runIf(released.fleetCommands)("gives every released exit status and JSON key of a fleet", async () => {
    const fleet = JSON.parse(readFixture(version, "fleet.json"));
    expectNothingLost(await playFleetCommands(housekeeper, fleet), released.fleetCommands);
  });

  describe("in a cluster of its own", () => {
    const cluster = useCluster({ audit: false, kusk: false });

    it("gives every released exit status and JSON key", async () => {
      expectNothingLost(await playScenario(version, cluster, housekeeper), released.commands);
    });
  });
});
