// Loaded into a measured process. A function's sandbox never exits, so the figure is also written now and then.
import { writeFileSync } from "node:fs";

const note = () => writeFileSync(process.env.PEAK_MEMORY_FILE, String(process.resourceUsage().maxRSS));
setInterval(note, 200).unref();
process.on("exit", note);
