# SPDX-License-Identifier: Apache-2.0

from oslo_config import cfg
import pytest

from midonet_ext.conf import sections
from midonet_ext.conf import settings

REQUIRED = {
    'midonet_uri': 'http://127.0.0.1:8181/midonet-api',
    'username': 'admin',
    'password': 'hunter2',
}


@pytest.fixture
def load(tmp_path):
    def load(text='', section='midonet', newline='\n', **options):
        lines = [
            f'{name} = {value}'
            for name, value in {**REQUIRED, **options}.items()
            if value is not None
        ]
        path = tmp_path / 'neutron.conf'
        path.write_text(
            '\n'.join([f'[{section}]', *lines, text]), newline=newline
        )
        conf = cfg.ConfigOpts()
        conf(['--config-file', str(path)])
        return settings.load(conf)

    return load


def test_defaults(load):
    loaded = load()
    assert loaded.tunnel_protocol == 'vxlan'
    assert loaded.poll_interval == 2
    assert loaded.task_delivery == 'rest'
    assert loaded.cluster_port == 8088
    assert not loaded.cluster_ip
    assert not loaded.prune_unknown_members
    assert 'hunter2' not in repr(loaded)


def test_a_typed_file_reads_like_a_clean_one(load):
    clean = load(
        tunnel_protocol='gre',
        poll_interval='5',
        cluster_ip='127.0.0.1',
        cluster_port='9000',
        task_delivery='importer',
        prune_unknown_members='true',
    )
    typed = load(
        'tunnel_protocol=GRE # Could be vxlan or gre',
        section='MIDONET',
        newline='\r\n',
        midonet_uri=REQUIRED['midonet_uri'] + '/   # the cluster',
        username='"admin"  # quoted',
        poll_interval='  5.0 ; seconds',
        cluster_ip='127.0.0.1\t# local',
        cluster_port='9000 # rpc',
        task_delivery='Importer  ',
        prune_unknown_members='Yes # careful',
    )
    assert typed == clean


def test_a_password_is_taken_as_typed(load):
    assert load(password='a #b; c$$').endpoint.password == 'a #b; c$'


@pytest.mark.parametrize(
    ('name', 'value'),
    [
        ('midonet_uri', None),
        ('midonet_uri', 'localhost:8181'),
        ('midonet_uri', 'ftp://localhost/'),
        ('midonet_uri', 'http://localhost:port/'),
        ('midonet_uri', 'http://[::1/'),
        ('midonet_uri', 'http://admin:hunter2@localhost/'),
        ('username', ''),
        ('password', None),
        ('password', 'hunter2:x'),
        ('password', 'x$hunter2'),
        ('ca_file', '/nonexistent.pem'),
        ('ca_file', __file__),
        ('tunnel_protocol', 'geneve'),
        ('tunnel_protocol', ''),
        ('task_delivery', 'mail'),
        ('poll_interval', '0'),
        ('poll_interval', 'nan'),
        ('poll_interval', 'soon'),
        ('poll_interval', ''),
        ('cluster_ip', 'not a host'),
        ('cluster_port', '70000'),
        ('cluster_port', ''),
        ('prune_unknown_members', 'maybe'),
        ('Tunnel_Protocol', 'gre'),
        ('tunnel-protocol', 'gre'),
        ('poll_intervall', '3'),
        ('username', 'admin\n  password = hunter2'),
    ],
)
def test_a_wrong_option_is_named_in_one_line(load, name, value):
    with pytest.raises(sections.InvalidOption) as caught:
        load(**{name: value})
    message = str(caught.value)
    assert message.startswith(f'[midonet] {name}: ')
    assert '\n' not in message
    assert 'hunter2' not in message


def test_an_option_of_another_plugin_only_warns(load, caplog):
    assert load(client='midonet.neutron.client.api') == load()
    assert 'unknown option [midonet] client' in caplog.text
