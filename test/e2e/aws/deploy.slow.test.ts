import { expect, it } from "vitest";
import { deployedStack } from "../../../cli/operations/deploy/deployed.ts";
import { useEks } from "../../support/aws/eks.ts";
import { useMoto } from "../../support/aws/moto.ts";

const TOPIC = "arn:aws:sns:us-east-1:123456789012:alerts";

const eks = useEks();
const { functionNames } = useMoto(eks);

const deploy = (...flags: string[]) => eks.installed.housekeeper(["deploy", "--cluster", "local", ...flags]);

it("deploys, keeps its flags through an upgrade, resets them and removes the stack", async () => {
  const first = await deploy("--topic", TOPIC, "--wake-on", "helmreleases");
  expect(first.status, first.stderr).toBe(0);
  expect(first.stdout).toContain("housekeeper-local");
  expect(await functionNames()).toEqual(["audit", "cleanup", "tick"].map((name) => `housekeeper-local-${name}`));

  const second = await deploy("--schedule-minutes", "2");
  expect(second.status, second.stderr).toBe(0);
  expect((await deployedStack("local"))?.options).toMatchObject({
    topic: TOPIC,
    wakeOn: ["helmreleases"],
    scheduleMinutes: 2,
  });

  const third = await deploy("--reset");
  expect(third.status, third.stderr).toBe(0);
  expect((await deployedStack("local"))?.options).toMatchObject({ wakeOn: [], scheduleMinutes: 5 });

  const removal = await deploy("--remove");
  expect(removal.status, removal.stderr).toBe(0);
  expect(await deployedStack("local")).toBeUndefined();
  expect(await functionNames()).toEqual([]);
});
