from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor
HOST: ObjectType
TUNNEL_ZONE: ObjectType

class Host(_message.Message):
    __slots__ = ["container_limit", "container_weight", "enforce_container_limit", "flooding_proxy_weight", "id", "name", "port_ids", "tunnel_zone_ids"]
    CONTAINER_LIMIT_FIELD_NUMBER: _ClassVar[int]
    CONTAINER_WEIGHT_FIELD_NUMBER: _ClassVar[int]
    ENFORCE_CONTAINER_LIMIT_FIELD_NUMBER: _ClassVar[int]
    FLOODING_PROXY_WEIGHT_FIELD_NUMBER: _ClassVar[int]
    ID_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    PORT_IDS_FIELD_NUMBER: _ClassVar[int]
    TUNNEL_ZONE_IDS_FIELD_NUMBER: _ClassVar[int]
    container_limit: int
    container_weight: int
    enforce_container_limit: bool
    flooding_proxy_weight: int
    id: Uuid
    name: str
    port_ids: _containers.RepeatedCompositeFieldContainer[Uuid]
    tunnel_zone_ids: _containers.RepeatedCompositeFieldContainer[Uuid]
    def __init__(self, id: _Optional[_Union[Uuid, _Mapping]] = ..., name: _Optional[str] = ..., flooding_proxy_weight: _Optional[int] = ..., container_weight: _Optional[int] = ..., container_limit: _Optional[int] = ..., enforce_container_limit: bool = ..., tunnel_zone_ids: _Optional[_Iterable[_Union[Uuid, _Mapping]]] = ..., port_ids: _Optional[_Iterable[_Union[Uuid, _Mapping]]] = ...) -> None: ...

class Request(_message.Message):
    __slots__ = ["bye", "get", "handshake", "unsubscribe"]
    class Bye(_message.Message):
        __slots__ = ["req_id"]
        REQ_ID_FIELD_NUMBER: _ClassVar[int]
        req_id: Uuid
        def __init__(self, req_id: _Optional[_Union[Uuid, _Mapping]] = ...) -> None: ...
    class Get(_message.Message):
        __slots__ = ["id", "req_id", "subscribe", "type"]
        ID_FIELD_NUMBER: _ClassVar[int]
        REQ_ID_FIELD_NUMBER: _ClassVar[int]
        SUBSCRIBE_FIELD_NUMBER: _ClassVar[int]
        TYPE_FIELD_NUMBER: _ClassVar[int]
        id: Uuid
        req_id: Uuid
        subscribe: bool
        type: ObjectType
        def __init__(self, req_id: _Optional[_Union[Uuid, _Mapping]] = ..., type: _Optional[_Union[ObjectType, str]] = ..., id: _Optional[_Union[Uuid, _Mapping]] = ..., subscribe: bool = ...) -> None: ...
    class Handshake(_message.Message):
        __slots__ = ["cnxn_id", "req_id", "seqno"]
        CNXN_ID_FIELD_NUMBER: _ClassVar[int]
        REQ_ID_FIELD_NUMBER: _ClassVar[int]
        SEQNO_FIELD_NUMBER: _ClassVar[int]
        cnxn_id: Uuid
        req_id: Uuid
        seqno: int
        def __init__(self, req_id: _Optional[_Union[Uuid, _Mapping]] = ..., cnxn_id: _Optional[_Union[Uuid, _Mapping]] = ..., seqno: _Optional[int] = ...) -> None: ...
    class Unsubscribe(_message.Message):
        __slots__ = ["id", "req_id", "type"]
        ID_FIELD_NUMBER: _ClassVar[int]
        REQ_ID_FIELD_NUMBER: _ClassVar[int]
        TYPE_FIELD_NUMBER: _ClassVar[int]
        id: Uuid
        req_id: Uuid
        type: ObjectType
        def __init__(self, req_id: _Optional[_Union[Uuid, _Mapping]] = ..., type: _Optional[_Union[ObjectType, str]] = ..., id: _Optional[_Union[Uuid, _Mapping]] = ...) -> None: ...
    BYE_FIELD_NUMBER: _ClassVar[int]
    GET_FIELD_NUMBER: _ClassVar[int]
    HANDSHAKE_FIELD_NUMBER: _ClassVar[int]
    UNSUBSCRIBE_FIELD_NUMBER: _ClassVar[int]
    bye: Request.Bye
    get: Request.Get
    handshake: Request.Handshake
    unsubscribe: Request.Unsubscribe
    def __init__(self, handshake: _Optional[_Union[Request.Handshake, _Mapping]] = ..., get: _Optional[_Union[Request.Get, _Mapping]] = ..., unsubscribe: _Optional[_Union[Request.Unsubscribe, _Mapping]] = ..., bye: _Optional[_Union[Request.Bye, _Mapping]] = ...) -> None: ...

class Response(_message.Message):
    __slots__ = ["info", "obj_id", "obj_type", "redirect", "req_id", "seqno", "snapshot", "type", "update"]
    class Type(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = []
    class Info(_message.Message):
        __slots__ = ["msg"]
        MSG_FIELD_NUMBER: _ClassVar[int]
        msg: str
        def __init__(self, msg: _Optional[str] = ...) -> None: ...
    class Redirect(_message.Message):
        __slots__ = ["original_req_id"]
        ORIGINAL_REQ_ID_FIELD_NUMBER: _ClassVar[int]
        original_req_id: Uuid
        def __init__(self, original_req_id: _Optional[_Union[Uuid, _Mapping]] = ...) -> None: ...
    class Snapshot(_message.Message):
        __slots__ = ["obj_ids"]
        OBJ_IDS_FIELD_NUMBER: _ClassVar[int]
        obj_ids: _containers.RepeatedCompositeFieldContainer[Uuid]
        def __init__(self, obj_ids: _Optional[_Iterable[_Union[Uuid, _Mapping]]] = ...) -> None: ...
    class Update(_message.Message):
        __slots__ = ["host", "tunnel_zone"]
        HOST_FIELD_NUMBER: _ClassVar[int]
        TUNNEL_ZONE_FIELD_NUMBER: _ClassVar[int]
        host: Host
        tunnel_zone: TunnelZone
        def __init__(self, host: _Optional[_Union[Host, _Mapping]] = ..., tunnel_zone: _Optional[_Union[TunnelZone, _Mapping]] = ...) -> None: ...
    ACK: Response.Type
    DELETION: Response.Type
    ERROR: Response.Type
    INFO_FIELD_NUMBER: _ClassVar[int]
    NACK: Response.Type
    OBJ_ID_FIELD_NUMBER: _ClassVar[int]
    OBJ_TYPE_FIELD_NUMBER: _ClassVar[int]
    REDIRECT: Response.Type
    REDIRECT_FIELD_NUMBER: _ClassVar[int]
    REQ_ID_FIELD_NUMBER: _ClassVar[int]
    SEQNO_FIELD_NUMBER: _ClassVar[int]
    SNAPSHOT: Response.Type
    SNAPSHOT_FIELD_NUMBER: _ClassVar[int]
    TYPE_FIELD_NUMBER: _ClassVar[int]
    UPDATE: Response.Type
    UPDATE_FIELD_NUMBER: _ClassVar[int]
    info: Response.Info
    obj_id: Uuid
    obj_type: ObjectType
    redirect: Response.Redirect
    req_id: Uuid
    seqno: int
    snapshot: Response.Snapshot
    type: Response.Type
    update: Response.Update
    def __init__(self, type: _Optional[_Union[Response.Type, str]] = ..., seqno: _Optional[int] = ..., req_id: _Optional[_Union[Uuid, _Mapping]] = ..., obj_type: _Optional[_Union[ObjectType, str]] = ..., obj_id: _Optional[_Union[Uuid, _Mapping]] = ..., update: _Optional[_Union[Response.Update, _Mapping]] = ..., snapshot: _Optional[_Union[Response.Snapshot, _Mapping]] = ..., redirect: _Optional[_Union[Response.Redirect, _Mapping]] = ..., info: _Optional[_Union[Response.Info, _Mapping]] = ...) -> None: ...

class TunnelZone(_message.Message):
    __slots__ = ["host_ids", "hosts", "id", "name", "type"]
    class Protocol(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = []
    class Address(_message.Message):
        __slots__ = ["address", "version"]
        class Version(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
            __slots__ = []
        ADDRESS_FIELD_NUMBER: _ClassVar[int]
        V4: TunnelZone.Address.Version
        V6: TunnelZone.Address.Version
        VERSION_FIELD_NUMBER: _ClassVar[int]
        address: str
        version: TunnelZone.Address.Version
        def __init__(self, version: _Optional[_Union[TunnelZone.Address.Version, str]] = ..., address: _Optional[str] = ...) -> None: ...
    class Member(_message.Message):
        __slots__ = ["host_id", "ip"]
        HOST_ID_FIELD_NUMBER: _ClassVar[int]
        IP_FIELD_NUMBER: _ClassVar[int]
        host_id: Uuid
        ip: TunnelZone.Address
        def __init__(self, host_id: _Optional[_Union[Uuid, _Mapping]] = ..., ip: _Optional[_Union[TunnelZone.Address, _Mapping]] = ...) -> None: ...
    GRE: TunnelZone.Protocol
    HOSTS_FIELD_NUMBER: _ClassVar[int]
    HOST_IDS_FIELD_NUMBER: _ClassVar[int]
    ID_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    TYPE_FIELD_NUMBER: _ClassVar[int]
    VTEP: TunnelZone.Protocol
    VXLAN: TunnelZone.Protocol
    host_ids: _containers.RepeatedCompositeFieldContainer[Uuid]
    hosts: _containers.RepeatedCompositeFieldContainer[TunnelZone.Member]
    id: Uuid
    name: str
    type: TunnelZone.Protocol
    def __init__(self, id: _Optional[_Union[Uuid, _Mapping]] = ..., name: _Optional[str] = ..., type: _Optional[_Union[TunnelZone.Protocol, str]] = ..., hosts: _Optional[_Iterable[_Union[TunnelZone.Member, _Mapping]]] = ..., host_ids: _Optional[_Iterable[_Union[Uuid, _Mapping]]] = ...) -> None: ...

class Uuid(_message.Message):
    __slots__ = ["lsb", "msb"]
    LSB_FIELD_NUMBER: _ClassVar[int]
    MSB_FIELD_NUMBER: _ClassVar[int]
    lsb: int
    msb: int
    def __init__(self, msb: _Optional[int] = ..., lsb: _Optional[int] = ...) -> None: ...

class ObjectType(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = []
