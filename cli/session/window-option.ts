import { InvalidArgumentError, Option } from "commander";
import { isWindow, MAX_WINDOW } from "../../shared/api/traffic.ts";

/** It stands apart from the other options, which are loaded at every start, since it brings the schemas with it. */
export function windowOption(): Option {
  return new Option("--window <duration>", "with --prometheus: how far back to look (default: 7d)").argParser(
    (text) => {
      if (isWindow(text)) return text;
      throw new InvalidArgumentError(`It must be a duration from 1s to ${MAX_WINDOW}, such as 7d.`);
    },
  );
}
