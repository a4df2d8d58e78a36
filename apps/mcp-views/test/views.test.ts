// One file, so that one browser serves all views.
import { describe } from 'vitest';
import { agentsView } from './agents.js';
import { changesView } from './changes.js';
import { anyView } from './frame.js';
import { useHost } from './host.js';
import { processesView } from './processes.js';
import { todosView } from './todos.js';

useHost();
describe('list_processes', processesView);
describe('list_agents', agentsView);
describe('get_agent_session_changes', changesView);
describe('list_todos', todosView);
describe('any view', anyView);
