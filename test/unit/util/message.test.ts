import { expect, it } from "vitest";
import { advice, bare, clipMessage } from "../../../shared/util/message.ts";
import { nextStep } from "../../../shared/util/shell.ts";
import { storedMessage } from "../../../shared/api/stored-message.ts";
import { messageIn } from "../../../cli/access/stored-message.ts";

const STEP = nextStep("housekeeper", "why", "a b");
const MESSAGE = advice`held; ${advice`${STEP} says why`}, in ${3} lines`;

it("is a plain text unless it has a step, and keeps a step of a message that it quotes", () => {
  expect(advice`${"a"} and ${2}`).toBe("a and 2");
  expect([MESSAGE.parts.includes(STEP), bare(MESSAGE)]).toEqual([
    true,
    "held; `housekeeper why 'a b'` says why, in 3 lines",
  ]);
});

it.for([
  [50, "held; `housekeeper why 'a b'` says why, in 3 lines"],
  [33, "held; `housekeeper why 'a b'` sa…"],
  [30, "held; `housekeeper why 'a b'`…"],
  [29, "held; …"],
  [4, "hel…"],
])("clipped to %i, it has no part of a command", ([length, expected]) => {
  expect(bare(clipMessage(MESSAGE, length))).toBe(expected);
});

it("comes back from a ServiceReport with its step, unless the parts say something else", () => {
  const stored = JSON.parse(JSON.stringify(storedMessage(MESSAGE)));
  expect(messageIn(stored)).toEqual(MESSAGE);
  expect(messageIn({ ...stored, message: "edited" })).toBe("edited");
});
