import { startHeader } from "./header.js";
import { startLoading } from "./loading.js";
import { startMap } from "./map.js";
import { startMemory } from "./memory.js";
import { startRoutes } from "./routes.js";
import { startSide } from "./side.js";
import { startTimeline } from "./timeline.js";

startLoading();
startHeader();
startSide();
startMap();
startTimeline();
startMemory();
startRoutes();
