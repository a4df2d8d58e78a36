export type { SeenRequest } from './app.js';
export { seedDemoFleet } from './demo.js';
export { UNKNOWN_ENUM, type Fault } from './faults.js';
export { GENERATIONS, type Generation } from './generations.js';
export { WORKSPACE_SECRET } from './routes/workspace-json.js';
export type { AgentSeed, WorkspaceSeed } from './seed.js';
export { startSimulator, type Simulator, type SimulatorOptions } from './simulator.js';
