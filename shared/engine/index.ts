// The engine's door. Source outside this folder imports nothing else of it, which the linter checks.

// What a command can ask for: a pass, a preview of one, the verdicts on add-ons, or those under another mode.
export { preview, runPass, type PassOptions, type Preview } from "./pass/pass.ts";
export { survey, type JudgedAddOn, type Surveying, type SurveyOptions } from "./pass/survey.ts";
export { verdictsIfAuto } from "./sources/verdicts.ts";
export { askerStandings } from "./report/askers.ts";

// What it gives, and what it gets back.
export type { JudgedUnit } from "./drivers/driver.ts";
export type { CallerSearch } from "./callers/search.ts";
export type { Proposal } from "./observe/observe.ts";
export type { Snapshot } from "./snapshot/snapshot.ts";
export type { PassResult } from "./pass/journal.ts";
export type { Decision } from "./plan/decide.ts";
export type { ReportOptions } from "./report/summary.ts";
export type { Hold } from "./judge/graph.ts";
