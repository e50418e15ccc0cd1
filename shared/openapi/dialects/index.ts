import type { PathStep } from "../../util/field-path.ts";
import { STANDARD, type Dialect } from "./dialect.ts";
import { KUSK } from "./kusk.ts";

/** To add a gateway, write its dialect in this folder and list it here. */
export const DIALECTS: readonly Dialect[] = [KUSK];

export function dialectOf([first]: readonly PathStep[]): Dialect {
  return DIALECTS.find((dialect) => typeof first === "string" && dialect.ownsKey(first)) ?? STANDARD;
}
