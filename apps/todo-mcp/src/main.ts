#!/usr/bin/env node
import { runMain } from '@quarterdeck/mcp-core';
import { server } from './server.js';

await runMain(server);
