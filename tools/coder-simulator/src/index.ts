export { seedDemoFleet } from './demo.js';
export { UNKNOWN_ENUM } from './faults.js';
export { GENERATIONS, type Generation } from './generations.js';
export { modelId } from './model/models.js';
export { GAVE_UP } from './model/turn.js';
export { WORKSPACE_SECRET } from './routes/workspace-json.js';
export { startSimulator, type Simulator } from './simulator.js';
