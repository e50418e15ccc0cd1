import stringWidth from "string-width";
import { fleetOverview, NOW, scanResult, statusReport } from "../../support/results.ts";
import { asText } from "../../../cli/output/formats/text.ts";
import { coloursFor } from "../../../cli/output/terminal.ts";
import { createProgram } from "../../../cli/program.ts";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { findingsView } from "../../../cli/output/views/notices.ts";
import { fleetView } from "../../../cli/output/views/fleet.ts";
import { housekeeper } from "../../../dev/harness/cli.ts";
import { reportView } from "../../../cli/output/views/report.ts";
import { scanView } from "../../../cli/output/views/scan.ts";
import { statusView } from "../../../cli/output/views/status.ts";
import { whyView } from "../../../cli/output/views/why.ts";
import { wrap, wrapCommand } from "../../../cli/output/wrap.ts";

const textOf = (view, width = Infinity) => asText(view.blocks, { colours: coloursFor({}, {}), width });
const wordsOf = (text) => new Set(text.split(/[\s;]+/).filter((word) => /[a-z\d]/.test(word)));
const REASON = "the API server refused to list the definitions, so nothing can be said of them";

function planWithOneReason() {
  const changes = ["a", "b", "c"].map((name) => {
    const object = { group: "", kind: "Service", namespace: "gateway-services", name };
    return { action: "keep", outcome: "held", reason: "Unknown", feature: "opa", object, message: REASON };
  });
  return { ...statusReport(), changes };
}

const VIEWS = {
  status: statusView(statusReport("注文のサービス"), NOW),
  plan: reportView(planWithOneReason(), NOW),
  why: whyView(statusReport(), "valkey", [], NOW),
  scan: scanView(scanResult()),
  fleet: fleetView(fleetOverview(12), NOW),
  doctor: findingsView([{ check: "Audit logging", status: "failed", message: REASON, fix: `mend it: ${REASON}` }]),
};

describe("text", () => {
  it.each(Object.keys(VIEWS).flatMap((name) => [60, 80, 120].map((width) => [name, width])))(
    "of %s fits %i columns, and breaks or loses no word",
    (name, width) => {
      const text = textOf(VIEWS[name], width);
      expect(text.split("\n").filter((line) => stringWidth(line) > width)).toEqual([]);
      const kept = wordsOf(text.replaceAll(":", ""));
      expect([...wordsOf(textOf(VIEWS[name]).replaceAll(":", ""))].filter((word) => !kept.has(word))).toEqual([]);
    },
  );

  it("says a repeated reason once, and a repeated problem once for all its subjects", () => {
    expect(textOf(VIEWS.plan).split(REASON)).toHaveLength(2);
    expect(textOf(VIEWS.plan)).toMatch(/gateway-services\/c +as above/);
    expect(textOf(fleetView(fleetOverview(20), NOW))).toContain("prod-0009, prod-0019: the API server");
  });

  it("breaks a field's path that is longer than a line after a dot", () => {
    expect(wrap("spec.template.spec.containers.main.livenessProbe.timeoutSeconds: 1 -> 2", 40)).toEqual([
      "spec.template.spec.containers.main.",
      "livenessProbe.timeoutSeconds: 1 -> 2",
    ]);
  });

  it("breaks a command so that a shell still reads it", () => {
    expect(wrapCommand("housekeeper new sessions --service ratelimit/valkey > sessions.yaml", 40)).toEqual([
      "housekeeper new sessions \\",
      "  --service ratelimit/valkey \\",
      "  > sessions.yaml",
    ]);
  });

  it("of every command's help fits 80 columns", async () => {
    const names = (await createProgram()).commands.flatMap((command) => [
      command.name(),
      ...command.commands.map((inner) => `${command.name()} ${inner.name()}`),
    ]);
    vi.stubEnv("COLUMNS", "80");
    const write = vi.spyOn(process.stdout, "write").mockReturnValue(true);
    onTestFinished(() => {
      write.mockRestore();
      vi.unstubAllEnvs();
    });
    for (const line of ["--help", ...names.map((name) => `${name} --help`)]) {
      write.mockClear();
      await expect((await createProgram()).parseAsync(line.split(" "), { from: "user" })).rejects.toMatchObject({
        exitCode: 0,
      });
      const help = write.mock.calls.map(([text]) => text).join("");
      expect(help).toContain("Usage:");
      expect(
        help.split("\n").filter(({ length }) => length > 80),
        line,
      ).toEqual([]);
    }
  });
});

it("-o html is refused, before anything is done, by a command that has no page", async () => {
  expect(await housekeeper("cleanup --yes -o html")).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("-o html is for"),
  });
});
