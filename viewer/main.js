import { startApp } from '#viewer/app/app.js';
import { embeddedSource, isServed } from '#viewer/data/embedded.js';
import { startLive } from '#viewer/live/live.js';
import { openServerSource } from '#viewer/live/server.js';

const app = await startApp(isServed() ? openServerSource : () => embeddedSource);
if (app && isServed()) await startLive(app);
