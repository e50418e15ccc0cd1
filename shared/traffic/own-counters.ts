import type { Counters } from "./counters.ts";

const MATCHERS = /[a-zA-Z_]\w*\s*(=~|!~|!=|=)\s*"((?:[^"\\]|\\.)*)"/g;

/**
 * A feature's own selectors. A misspelt or dropped counter matches nothing, and would read as zero for ever. So it must
 * be seen to exist. A series that it only leaves out, such as that of the probes, shows as much.
 */
export function ownCounters(counter: string, alive: string): Counters {
  const [name = ""] = counter.split("{");
  const choosing = [...counter.matchAll(MATCHERS)]
    // To leave out the empty value is to demand a label, whose name could be misspelt.
    .filter(([, operator = "", value = ""]) => !operator.startsWith("!") || ["", ".*"].includes(value))
    .map(([matcher]) => matcher);
  return { counters: [counter], alive, witness: choosing.length > 0 ? `${name}{${choosing.join(",")}}` : name };
}
