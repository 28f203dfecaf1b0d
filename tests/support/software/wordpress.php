<?php
// The router of PHP's built-in server: WordPress's settings, its rewrite rule, and the way in for `WordPress.call`.

define('ABSPATH', __DIR__ . '/wordpress/');
define('DB_HOST', 'localhost:' . getenv('SOCKET'));
define('DB_NAME', 'wordpress');
define('DB_USER', 'wordpress');
define('DB_PASSWORD', '');
define('DB_CHARSET', 'utf8mb4');
define('WP_HOME', getenv('SITE'));
define('WP_SITEURL', getenv('SITE'));
define('WP_DEFAULT_THEME', 'twentytwentyone');

// Nothing may reach another host: no cron, updates, requests or mail, and no emoji images for the browser to load.
define('DISABLE_WP_CRON', true);
define('AUTOMATIC_UPDATER_DISABLED', true);
define('WP_HTTP_BLOCK_EXTERNAL', true);
require_once ABSPATH . 'wp-includes/plugin.php';
add_filter('pre_http_request', fn() => new WP_Error('offline', 'This blog makes no requests.'));
add_filter('pre_wp_mail', fn() => false);
add_filter('wp_resource_hints', fn() => []);
add_action('init', fn() => remove_action('wp_head', 'print_emoji_detection_script', 7));
add_action('admin_init', function () {
    remove_action('admin_print_scripts', 'print_emoji_detection_script');
    foreach (['core', 'plugins', 'themes'] as $part) remove_action('admin_init', "_maybe_update_$part");
}, 0);

$requested = parse_url($_SERVER['REQUEST_URI'], PHP_URL_PATH);
if ($requested === '/' . getenv('SECRET')) {
    $call = json_decode(file_get_contents('php://input'), true);
    if ($call[0] === 'wp_install') define('WP_INSTALLING', true);
    require ABSPATH . 'wp-load.php';
    require_once ABSPATH . 'wp-admin/includes/upgrade.php';
    if (!wp_installing()) wp_set_current_user(1);
    exit(json_encode($call[0](...$call[1])));
}

$script = $_SERVER['DOCUMENT_ROOT'] . $requested;
if (is_dir($script)) $script .= '/index.php';
if (!is_file($script)) {
    $_SERVER['SCRIPT_NAME'] = $_SERVER['PHP_SELF'] = '/index.php';
    unset($_SERVER['PATH_INFO']);
    $script = ABSPATH . 'index.php';
}
if (!str_ends_with($script, '.php')) return false;
require $script;
