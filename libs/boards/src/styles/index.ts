// Every entry point imports this first, so that a board's own rules come later and win.
import './base.css';
import './components.css';
import './view.css';
