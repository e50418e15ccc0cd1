import { STANDARD, type Dialect } from "./dialect.ts";
import { KUSK } from "./kusk.ts";
import { KONG } from "./kong.ts";
import { ADC } from "./adc.ts";
import type { PathStep } from "../../util/field-path.ts";

/** To add a gateway, write its dialect in this folder and list it here. */
export const DIALECTS: readonly Dialect[] = [KUSK, KONG, ADC];

export function dialectOf([first]: readonly PathStep[]): Dialect {
  return DIALECTS.find((dialect) => typeof first === "string" && dialect.ownsKey(first)) ?? STANDARD;
}
