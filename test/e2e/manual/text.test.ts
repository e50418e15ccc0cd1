import { existsSync, readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { load } from "js-yaml";
import { describe, expect, it } from "vitest";
import { PACKAGE_ROOT } from "../../../infra/build/package-root.js";
import { blocksOf, commandsOf, PAGES, parseCommandLine, textOf } from "./pages.ts";
import { withTables } from "../../../dev/manual/tables.ts";
import { featureOf } from "../../../dev/harness/builders.ts";
import { planPaths } from "../../support/offline.ts";
import { folderWith, housekeeper } from "../../../dev/harness/cli.ts";
import { ACTIONS, CHANGE_REASONS, OUTCOMES, PROBLEM_REASONS, WARNING_REASONS } from "../../../shared/api/report.ts";
import { DEFAULT_WAKING_RESOURCES } from "../../../shared/aws/lambda/audit-filter.ts";
import { LIMITS } from "../../../shared/openapi/yaml.ts";
import { OBJECT_LIMITS } from "../../../shared/openapi/object-budget.ts";
import { MAX_MATCHES } from "../../../shared/engine/observe/source-matches.ts";
import { MAX_KEPT_BYTES } from "../../../shared/engine/snapshot/snapshot.ts";
import { SEARCH_LIMITS } from "../../../shared/add-ons/limits.ts";

const EXAMPLES = readdirSync(join(PACKAGE_ROOT, "docs/examples"), { withFileTypes: true })
  .filter((entry) => entry.isFile())
  .map(({ name }) => name);
const missingFrom = (page, words) => words.filter((word) => !textOf(page).includes(`\`${word}`));

describe("the manual", () => {
  it.each([...PAGES, "CHANGELOG.md", "CONTRIBUTING.md", "SECURITY.md"])(
    "%s links only to files and headings that exist",
    (page) => {
      const broken = [...textOf(page).matchAll(/\]\((?!https:)([^)#]*)#?([^)]*)\)/g)].filter(([, file, anchor]) => {
        const target = file ? join(dirname(page), file) : page;
        if (!existsSync(join(PACKAGE_ROOT, target))) return true;
        const headings = anchor ? textOf(target).match(/^#+ .*/gm) : [];
        return (
          anchor &&
          !headings.some(
            (text) =>
              text
                .toLowerCase()
                .replace(/^#+ |[^\w -]/g, "")
                .replaceAll(" ", "-") === anchor,
          )
        );
      });
      expect(broken.map(([link]) => link)).toEqual([]);
    },
  );

  it("lists every page in the README, and shows every example as it is in its file", () => {
    expect(PAGES.slice(1).filter((page) => !textOf("README.md").includes(`(${page})`))).toEqual([]);
    const shown = PAGES.flatMap((page) => blocksOf(page, "yaml"));
    const unshown = EXAMPLES.filter((name) => !shown.includes(textOf(`docs/examples/${name}`)));
    expect(unshown).toEqual(["idle-valkey.yaml", "orders-api.yaml", "previews-trial.yaml"]);
  });

  it.each(["docs/cli.md", "docs/resources.md"])(
    "%s has the tables that the source gives; --update writes them",
    async (page) => {
      await expect(await withTables(textOf(page))).toMatchFileSnapshot(join(PACKAGE_ROOT, page));
    },
  );

  it("shows the GitOps guide's Application as it is in its file", () => {
    expect(blocksOf("docs/gitops.md", "yaml")).toContain(textOf("docs/examples/gitops/application.yaml"));
  });

  it("has no paragraph in a table's cell", () => {
    const wordsIn = (text) => text.split(/\s+/).filter((word) => /\w/.test(word)).length;
    const whole = PAGES.map(textOf).join("\n");
    const cells = whole.match(/^\|.*/gm).flatMap((row) => row.split("|"));
    expect(cells.filter((text) => wordsIn(text) > 20)).toEqual([]);
  });

  it("has only examples that are valid", async () => {
    const manifests = EXAMPLES.filter((name) => name.endsWith(".yaml")).map((name) =>
      join(PACKAGE_ROOT, "docs/examples", name),
    );
    // Several show the same policy, each in another form.
    const [policies, others] = [true, false].map((wanted) =>
      manifests.filter((path) => /\/previews[^/]*$/.test(path) === wanted),
    );
    for (const paths of [others, ...policies.map((one) => [one])])
      expect(await planPaths(paths, ["kusk", "mocking"])).toMatchObject({ problems: [], warnings: [] });
  });

  it("has only command lines that parse, those for AWS and the pull request included", async () => {
    const { steps } = load(textOf("docs/examples/pull-request.yml")).jobs.plan;
    const inWorkflow = steps.flatMap(({ run = "" }) => /housekeeper plan[^>]*\w/.exec(run) ?? []);
    const lines = [...PAGES.flatMap(commandsOf).filter((line) => line.startsWith("housekeeper")), ...inWorkflow];
    expect(inWorkflow).toHaveLength(1);
    for (const line of lines) await expect(parseCommandLine(line), line).resolves.toBeUndefined();
    await expect(parseCommandLine("housekeeper plan --bogus")).rejects.toThrow("unknown option");
    await expect(parseCommandLine("housekeeper fleet pause --fleet main --bogus")).rejects.toThrow("unknown option");
  });

  it.each([
    ["docs/writing-a-feature.md", "text", "plan -f docs/examples/own-gateway.yaml -f docs/examples/own-policy.yaml"],
    ["docs/cli.md", "text", "plan -f docs/examples/orders-api.yaml"],
    [
      "docs/writing-a-feature.md",
      "mermaid",
      "graph -f docs/examples/kong-oidc.yaml -f docs/examples/kong-definition.yaml",
    ],
  ])("shows real output in %s", async (page, language, command) => {
    expect(blocksOf(page, language).at(-1)).toBe((await housekeeper(command)).stdout);
  });

  it("is right about which operations match in the examples of inheritance", async () => {
    const examples = [
      ...textOf("docs/definitions.md").matchAll(/`operation: { path: (\S+) }`:\n\n```yaml\n(.*?)```/gs),
    ];
    expect(examples).toHaveLength(4);
    for (const [, path, text] of examples) {
      const folder = folderWith({
        "feature.json": featureOf("example", [], { neededWhen: [{ operation: { path } }] }),
        "api.yaml": `openapi: 3.0.3\n${text}`,
      });
      const matching = [...text.matchAll(/^ +(\w+): .*# matches/gm)].map(([, verb]) => `${verb.toUpperCase()} /orders`);
      const { features } = await planPaths([folder]);
      expect(features[0].neededBy.map(({ at }) => at).toSorted(), path).toEqual(matching.toSorted());
    }
  });

  it("names every word of the report and every limit", () => {
    expect(missingFrom("docs/cli.md", [...ACTIONS, ...OUTCOMES, ...CHANGE_REASONS])).toEqual([]);
    expect(missingFrom("docs/troubleshooting.md", [...PROBLEM_REASONS, ...WARNING_REASONS])).toEqual([]);
    expect(missingFrom("docs/functions.md", DEFAULT_WAKING_RESOURCES)).toEqual([]);
    expect(
      [...Object.values(LIMITS), ...Object.values(OBJECT_LIMITS), MAX_MATCHES, MAX_KEPT_BYTES].filter(
        (limit) => !textOf("docs/definitions.md").includes(limit.toLocaleString("en")),
      ),
    ).toEqual([]);
    expect(
      Object.values(SEARCH_LIMITS).filter((limit) => !textOf("docs/evidence.md").includes(limit.toLocaleString("en"))),
    ).toEqual([]);
  });
});
